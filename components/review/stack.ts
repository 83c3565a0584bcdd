// A stack's resources, before or after a change.
import { COMPONENT_KINDS } from "./kinds";
import { groupBy } from "../model/group-by";
import type { SummaryInputs } from "../handoff/summary-inputs";
import type { RecordedValue } from "../model/setting-entries";
import { hasUnknowns } from "../runtime/unknown";

/** A resource as the engine describes it. */
export interface State {
  urn: string;
  type: string;
  custom?: boolean;
  id?: string;
  parent?: string;
  provider?: string;
  created?: string;
  inputs?: Record<string, unknown>;
  outputs?: Record<string, unknown>;
  propertyDependencies?: Record<string, string[] | null>;
  retainOnDelete?: boolean;
  protect?: boolean;
  /** Whether the resource has been replaced, and is yet to be deleted. */
  delete?: boolean;
}

export interface Resource extends State {
  /** The resource's name in the program. */
  name: string;
  /**
   * The type in short: `compute.Instance`, `libvirt.Domain`, `tls.PrivateKey`, or `Guard` for one of this package's.
   */
  kind: string;
  inputs: Record<string, unknown>;
  outputs: Record<string, unknown>;
}

export type Component = Resource & { summary: SummaryInputs };

/**
 * `lasting` supplies the id and the outputs, which a preview knows only for a resource that exists and is not
 * replaced.
 */
export function resourceOf(state: State, lasting: Partial<State>): Resource {
  const kind = state.type
    .replace(/^(pulumi-nodejs:dynamic\/kube-foundation|kube-foundation:index):/, "")
    .replace(/^openstack:(\w+)\/\w+:|^(libvirt|stackit|tls|random):index\/\w+:/, "$1$2.");
  const name = state.urn.split("::").slice(3).join("::");
  return { ...state, name, kind, id: lasting.id, inputs: state.inputs ?? {}, outputs: lasting.outputs ?? {} };
}

/** The value, if it is text that a preview knows and may show. */
export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" && !isHidden(value) ? value : undefined;
}

export const isHidden = (value: unknown) => value === "[secret]" || hasUnknowns(value);

/** The resource's name in the cloud or on the host if that is known, and otherwise its name in the program. */
export function titleOf({ inputs, name }: Resource): string {
  return textOf(inputs.name) ?? name;
}

export class Stack {
  readonly resources: Resource[];
  private readonly byUrn: Map<string, Resource>;
  private readonly byId: Map<string, Resource[]>;
  private readonly byKind: Map<string, Resource[]>;
  private readonly byName: Map<string, Resource[]>;

  constructor(resources: Resource[]) {
    // The engine reports resources in the order in which they became ready, which differs from run to run.
    const sorted = resources.toSorted((one, other) => inOrder(one.name, other.name));
    this.resources = sorted;
    this.byUrn = new Map(sorted.map((resource) => [resource.urn, resource]));
    this.byId = groupBy(sorted, ({ id = "" }) => id);
    this.byKind = groupBy(sorted, ({ kind }) => kind);
    this.byName = groupBy(sorted, ({ name }) => name);
  }

  all(...kinds: string[]): Resource[] {
    return kinds.flatMap((kind) => this.byKind.get(kind) ?? []);
  }

  /** This package's components that record `SummaryInputs`. */
  components(): Component[] {
    return this.all(...COMPONENT_KINDS).flatMap((resource) => asComponent(resource) ?? []);
  }

  ownerOf({ parent = "" }: Resource): Component | undefined {
    return asComponent(this.byUrn.get(parent));
  }

  /** The resource of the same parent that has this name and one of these kinds. */
  sibling({ parent }: Resource, name: string, ...kinds: string[]): Resource | undefined {
    return this.byName.get(name)?.find((each) => each.parent === parent && kinds.includes(each.kind));
  }

  /** The resource that an input names, even while its id is not known. */
  referent(resource: Resource, input: string, ...kinds: string[]): Resource | undefined {
    return this.referents(resource, input, ...kinds)[0];
  }

  /** The same for an input that is a list. */
  referents(resource: Resource, input: string, ...kinds: string[]): Resource[] {
    const sources = (resource.propertyDependencies?.[input] ?? []).flatMap(
      (urn) => this.byUrn.get(urn) ?? [],
    );
    const byId = [resource.inputs[input]].flat().flatMap((id) => (id ? (this.byId.get(`${id}`) ?? []) : []));
    return [...new Set([...byId, ...sources])].filter(({ kind }) => kinds.includes(kind));
  }

  /** The settings that the stack has recorded, by path. A state from release 0.1.0 has none. */
  get settings(): Record<string, RecordedValue> | undefined {
    return this.byKind.get("SettingsRecord")?.[0]?.inputs.settings as Stack["settings"];
  }

  /** A recorded setting, if it is a single value that may be shown. */
  setting(path: string): string | undefined {
    return textOf(this.settings?.[path]);
  }
}

function asComponent(resource: Resource | undefined): Component | undefined {
  if (!resource?.type.startsWith("kube-foundation:") || !resource.inputs.cluster) return undefined;
  return { ...resource, summary: resource.inputs as unknown as SummaryInputs };
}

/** Puts `workers-2` before `workers-10`. */
export const inOrder = new Intl.Collator("en", { numeric: true }).compare;
