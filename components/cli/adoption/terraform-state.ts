// What `tofu show -json` and `terraform show -json` print.

/** A resource's attributes, under the provider's own names. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- every type of resource has other attributes
export type Values = Record<string, any>;

export interface TerraformResource {
  address: string;
  /** Without the provider's prefix and version, as in `compute_instance`. */
  kind: string;
  values: Values;
}

interface Module {
  resources?: { address: string; mode: string; type: string; values: Values }[];
  child_modules?: Module[];
}

export class TerraformState {
  readonly resources: TerraformResource[];

  constructor(root: Module) {
    const inModule = (module: Module): NonNullable<Module["resources"]> => [
      ...(module.resources ?? []),
      ...(module.child_modules ?? []).flatMap(inModule),
    ];
    this.resources = inModule(root)
      .filter(({ mode }) => mode === "managed")
      .map(({ address, type, values }) => ({
        address,
        kind: type.replace(/^openstack_(.*)_v\d$/, "$1"),
        values,
      }));
  }

  /** Nothing if the text is not a state. */
  static parse(text: string): TerraformState | undefined {
    try {
      const { values } = JSON.parse(text) as { values?: { root_module?: Module } };
      return values?.root_module && new TerraformState(values.root_module);
    } catch {
      return undefined;
    }
  }

  all(kind: string): TerraformResource[] {
    return this.resources.filter((resource) => resource.kind === kind);
  }

  withId(kind: string, id: unknown): TerraformResource | undefined {
    return this.all(kind).find(({ values }) => values.id === id);
  }
}
