// Runs a program against Pulumi's mocks, which show wiring only.
import * as pulumi from "@pulumi/pulumi";
import { leavesOf, secretKindOf } from "../../components/stack/secrets";
import { keyPair } from "./key-pair";

// A resource that fails to register leaves the mocks waiting for good.
jest.setTimeout(600_000);
// Pulumi takes a stack trace for each promise, and half of a test's time would go into mapping them to the source.
Error.stackTraceLimit = 1;
// Each program adds a listener of Pulumi's to the process.
process.setMaxListeners(0);

const issued = keyPair(["issued.test"]);

const generated = {
  "tls:index/privateKey:PrivateKey": ({ name }) => ({
    privateKeyOpenssh: `-----BEGIN OPENSSH PRIVATE KEY-----\n${name}\n-----END OPENSSH PRIVATE KEY-----\n`,
    publicKeyOpenssh: `ssh-ed25519 ${Buffer.from(name).toString("base64")}\n`,
    privateKeyPem: issued.key,
  }),
  "tls:index/selfSignedCert:SelfSignedCert": () => ({ certPem: issued.certificate }),
  "tls:index/locallySignedCert:LocallySignedCert": () => ({ certPem: issued.certificate }),
  "random:index/randomString:RandomString": ({ inputs }) => ({ result: "s".repeat(inputs.length) }),
  "random:index/randomPassword:RandomPassword": ({ inputs }) => ({
    result: "p".repeat(inputs.length),
    bcryptHash: "$2a$10$hash",
  }),
  "random:index/randomId:RandomId": ({ inputs }) => ({ hex: "ab".repeat(inputs.byteLength) }),
};

const READ_STATE = "pulumi:pulumi:readStackResourceOutputs";
const SECRET = "1b47061264138c4ac30d75fd1eb44270";
const reveal = (inputs) =>
  JSON.parse(JSON.stringify(inputs), (_, value) =>
    Object.values(value ?? {})[0] === SECRET ? value.value : value,
  );

/**
 * Gives what `program` registered. `outputs` and `calls` say, by token, what resources and look-ups return.
 * In a `preview`, no resource has outputs or an id yet. `encrypted` are the top-level settings that hold a secret.
 * `after` is what an earlier call gave, and becomes the state.
 */
export async function register(
  program,
  {
    outputs = {},
    calls = {},
    settings = {},
    preview = false,
    after,
    encrypted = leavesOf(settings)
      .filter(secretKindOf)
      .map(({ path }) => path[0]),
  } = {},
) {
  const resources = [];
  const seen = new Map();
  const mocks = {
    newResource(resource) {
      const { type, name } = resource;
      const inputs = reveal(resource.inputs);
      const secrets = Object.keys(inputs).filter((key) =>
        JSON.stringify(resource.inputs[key]).includes(SECRET),
      );
      resources.push({
        type,
        kind: type.split(":").at(-1),
        name,
        inputs,
        secrets,
        provider: resource.provider,
      });
      if (preview) return { id: undefined, state: {} };
      const made = { ...generated, ...outputs }[type]?.({ name, inputs });
      resources.at(-1).outputs = { ...inputs, ...made, id: `${name}-id` };
      return { id: `${name}-id`, state: { ...resource.inputs, ...made } };
    },
    call: ({ token, inputs }) => (token === READ_STATE ? { outputs: after?.state } : calls[token](inputs)),
  };

  const qualified = (key) => (key.includes(":") ? key : `kube-foundation:${key}`);
  const config = Object.entries(settings).map(([key, value]) => [
    qualified(key),
    typeof value === "object" ? JSON.stringify(value) : String(value),
  ]);
  await pulumi.runtime.setMocks(mocks, "kube-foundation", "test", preview, "organization");
  pulumi.runtime.setAllConfig(Object.fromEntries(config), encrypted.map(qualified));
  const monitor = pulumi.runtime.getMonitor();
  const requests = jest.spyOn(monitor, "registerResource");
  const ofComponents = jest.spyOn(monitor, "registerResourceOutputs");
  const warn = jest.spyOn(console, "warn").mockImplementation(() => undefined);

  let result;
  await pulumi.runtime.runInPulumiStack(async () => {
    pulumi.runtime.registerStackTransformation(({ type, name, resource, opts }) => {
      seen.set(`${type}::${name}`, { resource, opts });
    });
    result = await program();
  });
  await pulumi.runtime.disconnect();
  const warnings = warn.mock.calls.map(([text]) => text);
  warn.mockRestore();

  for (const each of resources) {
    Object.assign(each, seen.get(`${each.type}::${each.name}`));
    const replacementTrigger = await pulumi.output(each.opts?.replacementTrigger).promise();
    if (replacementTrigger) each.opts = { ...each.opts, replacementTrigger };
    each.urn = await each.resource?.urn.promise();
  }
  const sent = new Map(
    requests.mock.calls.map(([request]) => [
      monitor.newUrn(request.getParent(), request.getType(), request.getName()),
      request,
    ]),
  );
  for (const each of resources) each.isProtected = sent.get(each.urn)?.getProtect();
  const state = Object.fromEntries([
    ...resources.map(({ urn, outputs = {} }) => [urn, { outputs }]),
    ...ofComponents.mock.calls.map(([request]) => [
      request.getUrn(),
      { outputs: request.getOutputs()?.toJavaScript() ?? {} },
    ]),
  ]);
  const dependenciesOf = (urn) => sent.get(urn)?.getDependenciesList() ?? [];
  const all = (kind) => resources.filter((resource) => resource.kind === kind);
  return {
    /** What `program` returned, with its Outputs resolved. */
    result: () => pulumi.output(result).promise(),
    resources: resources.filter(({ kind }) => kind !== "Stack"),
    all,
    state,
    warnings,
    /** Everything that has to exist before the resource, however indirectly, as lines such as "Port control-1". */
    awaitedBy({ urn }) {
      const urns = new Set(dependenciesOf(urn));
      for (const each of urns) dependenciesOf(each).forEach((further) => urns.add(further));
      return resources.filter((each) => urns.has(each.urn)).map(({ kind, name }) => `${kind} ${name}`);
    },
    one(kind, name) {
      const found = all(kind).filter((resource) => name === undefined || resource.name === name);
      if (found.length === 1) return found[0];
      throw new Error(`No single ${kind} ${name ?? ""} among: ${all(kind).map((each) => each.name)}`);
    },
  };
}
