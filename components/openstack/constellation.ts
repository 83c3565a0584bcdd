import * as pulumi from "@pulumi/pulumi";
import { RandomId, RandomPassword } from "@pulumi/random";
import { asOutput } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import { constellation } from "../settings/openstack";
import { Cloud } from "./cloud/cloud";
import { describedBy } from "../validation/described";
import type { ConstellationArgs } from "../settings/openstack-args";
import type { Role } from "../model/node-group-args";

const schema = describedBy<ConstellationArgs>()(constellation);

/** What a Constellation cluster's nodes find each other by, and the secret that starts the cluster. */
export class Constellation extends pulumi.ComponentResource {
  /** The cluster's id: eight hex digits that appear in every name and tag. */
  readonly uid: pulumi.Output<string>;
  /** The secret for `constellation init`. The nodes hold only its hash. */
  readonly initSecret: pulumi.Output<string>;
  /** The public identity URL from the catalogue. A secret. */
  readonly authUrl: pulumi.Output<string>;
  /** The nodes' OpenStack login, as they read it. A secret. */
  readonly userData: pulumi.Output<string>;
  /** Whether the balancer serves the debug port. */
  readonly debug: boolean;
  private readonly initSecretHash: pulumi.Output<string>;

  constructor(name: string, args: ConstellationArgs, opts?: pulumi.ComponentResourceOptions) {
    const { debug, ...login } = checkedArguments(`Constellation "${name}"`, schema, args);
    super("kube-foundation:index:Constellation", name, {}, opts);

    const password = new RandomPassword(
      `${name}-init`,
      { length: 32, overrideSpecial: "_%@" },
      { parent: this },
    );
    this.uid = new RandomId(`${name}-uid`, { byteLength: 4 }, { parent: this }).hex;
    this.initSecret = pulumi.secret(password.result);
    this.initSecretHash = pulumi.secret(password.bcryptHash);
    const cloud = new Cloud(this);
    this.authUrl = pulumi.secret(cloud.identityUrl());
    this.debug = debug;
    this.userData = pulumi.all([this.authUrl, asOutput(login), cloud.region()]).apply(([url, user, region]) =>
      JSON.stringify({
        "openstack-auth-url": url,
        "openstack-username": user.username.trim(),
        "openstack-password": user.password,
        "openstack-user-domain-name": user.userDomainName,
        "openstack-region-name": region,
      }),
    );
    this.registerOutputs({ uid: this.uid });
  }

  /**
   * A node's whole user data, which also names the address where the node finds the control plane.
   * @internal
   */
  userDataWith(endpoint: Promise<pulumi.Output<string> | undefined>): pulumi.Output<string> {
    return asOutput({ login: this.userData, endpoint }).apply(({ login, endpoint }) =>
      JSON.stringify({ ...JSON.parse(login), "openstack-load-balancer-endpoint": endpoint }),
    );
  }

  /**
   * The tags and metadata by which the nodes of a group know what they are.
   * @internal
   */
  tagsAndMetadata(group: string, role: Role) {
    const ownRole = role === "control-plane" ? role : "worker";
    return {
      tags: [`constellation-role-${ownRole}`, `constellation-node-group-${group}`],
      metadata: {
        "constellation-role": ownRole,
        "constellation-uid": this.uid,
        "constellation-init-secret-hash": this.initSecretHash,
      },
    };
  }
}
