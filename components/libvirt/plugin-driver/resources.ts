// The resource types of `@pulumi/libvirt`, without its SDK: the engine fetches the plugin when it meets one.
import * as pulumi from "@pulumi/pulumi";
import { defaultUri } from "../default-uri";

const PLUGIN_VERSION = "0.5.4";

const tokens = {
  CloudInitDisk: "libvirt:index/cloudInitDisk:CloudInitDisk",
  Domain: "libvirt:index/domain:Domain",
  Network: "libvirt:index/network:Network",
  Pool: "libvirt:index/pool:Pool",
  Volume: "libvirt:index/volume:Volume",
};

export type PluginKind = keyof typeof tokens;

export class LibvirtResource extends pulumi.CustomResource {
  declare readonly name: pulumi.Output<string>;
  /** A volume's format. */
  declare readonly format: pulumi.Output<string>;
  /** A volume's size in bytes, as the state has it. */
  declare readonly size: pulumi.Output<number>;
  /** A boot disk's base image, as the state has it. */
  declare readonly baseVolumeName: pulumi.Output<string | undefined>;

  constructor(kind: PluginKind, name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    const outputs = kind === "Volume" ? { format: undefined } : {};
    // A replacement has the old resource's name. If it were created first, the provider would adopt the old volume
    // and then delete it.
    super(
      tokens[kind],
      name,
      { ...outputs, ...inputs },
      { ...opts, version: PLUGIN_VERSION, deleteBeforeReplace: true },
    );
  }
}

/** The provider that the caller passed in `providers`, or else one for `uri`. */
export function providerFor(name: string, uri: pulumi.Input<string> | undefined, parent?: pulumi.Resource) {
  return parent?.getProvider(tokens.Domain) ?? new LibvirtProvider(name, uri, parent);
}

/** The plugin's own setting, `libvirt:uri`. */
export const pluginUri = () => new pulumi.Config("libvirt").get("uri");

class LibvirtProvider extends pulumi.ProviderResource {
  constructor(name: string, given: pulumi.Input<string> | undefined, parent?: pulumi.Resource) {
    const uri = given ?? pluginUri() ?? defaultUri();
    super("libvirt", name, { uri }, { parent, version: PLUGIN_VERSION });
  }
}
