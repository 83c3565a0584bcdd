// The stack's own state, as the run before this one has left it.
import * as pulumi from "@pulumi/pulumi";
import { ResourceInvokeRequest } from "@pulumi/pulumi/proto/resource_pb";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { isMap } from "../validation/shapes";
import { refuse } from "./arguments";
import { poll } from "./poll";

export interface StoredResource {
  urn: string;
  /** The last part of its type, such as `Instance` or `LibvirtDisk`. */
  kind: string;
  /** The kind of the resource's parent, if that is a kube-foundation component. */
  parentKind?: string;
  name: string;
  /** Secrets are decrypted here, so a message may show only outputs that are known not to be secret. */
  outputs: Record<string, unknown>;
}

const BUILT_IN_FUNCTION = "pulumi:pulumi:readStackResourceOutputs";

const cache = new WeakMap<object, Promise<StoredResource[]>>();

/**
 * What the state holds of kube-foundation's components and their children. The state is read once, on the first
 * call, so a resource that waits for the answer is still as the last run has left it. A refresh in this run may
 * not show yet.
 */
export function storedResources(): Promise<StoredResource[]> {
  const stack = pulumi.runtime.getStackResource() ?? cache;
  const stored = cache.get(stack) ?? read();
  cache.set(stack, stored);
  return stored;
}

const LONGEST_WAIT_SECONDS = 30;

async function read(): Promise<StoredResource[]> {
  // The engine is saving the state all the while, and a local backend can be caught between two of its files.
  const byUrn = await poll(() => askEngine().catch((error: Error) => error.message), {
    until: (answer) => typeof answer !== "string" || !answer.includes("failed to load checkpoint"),
    timeoutSeconds: LONGEST_WAIT_SECONDS,
    intervalSeconds: 0.2,
  });
  if (typeof byUrn === "string") {
    // A program's unit tests have mocks in place of an engine, and so no state.
    if (!pulumi.runtime.hasEngine()) return [];
    refuse(`The stack's state can't be read, so no change can be judged safe: ${byUrn}`);
  }
  return Object.entries<{ outputs: unknown }>(byUrn).flatMap(([urn, { outputs }]) => {
    const [, , types = "", ...name] = urn.split("::");
    const [own, parent] = types.split("$").reverse();
    const ours = (type = "") => /^kube-foundation:index:(\w+)$/.exec(type)?.[1];
    if (!ours(own) && !ours(parent)) return [];
    return {
      urn,
      kind: types.slice(types.lastIndexOf(":") + 1),
      parentKind: ours(parent),
      name: name.join("::"),
      outputs: revealed(outputs) as StoredResource["outputs"],
    };
  });
}

/**
 * `pulumi.runtime.invoke` would turn a reference to a resource, in any component's outputs, into a look-up of
 * that resource, which fails until this run has registered it. This request asks for plain ids instead.
 */
async function askEngine(): Promise<Record<string, { outputs: unknown }>> {
  const stackName = `${pulumi.getOrganization()}/${pulumi.getProject()}/${pulumi.getStack()}`;
  const request = new ResourceInvokeRequest()
    .setTok(BUILT_IN_FUNCTION)
    .setArgs(Struct.fromJavaScript({ stackName }))
    .setAcceptresources(false);
  return new Promise((resolve, reject) => {
    const monitor = pulumi.runtime.getMonitor();
    if (!monitor) throw new Error("Pulumi is not running this program");
    monitor.invoke(request, (error, response) =>
      error ? reject(error) : resolve((response.getReturn()?.toJavaScript().outputs ?? {}) as never),
    );
  });
}

function revealed(value: unknown): unknown {
  if (pulumi.runtime.isRpcSecret(value)) return revealed(pulumi.runtime.unwrapRpcSecret(value));
  if (Array.isArray(value)) return value.map(revealed);
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, revealed(inner)]));
}
