// The configuration that OpenStack's cloud controller and Cinder CSI share.

/** What the cloud controller and Cinder CSI need in order to work in the cluster's project. */
export interface CloudAccess {
  /** Keystone's public URL. */
  authUrl: string;
  /** The cluster's region, if the cloud names one. */
  region?: string;
  /** The application credential's id. */
  credentialId: string;
  /** The application credential's secret. */
  credentialSecret: string;
  /** The cloud's private CA, as PEM. Absent if public CAs vouch for the cloud. */
  caCertificate?: string;
  /** Where Services get their load balancers. Absent on a cloud without Octavia. */
  loadBalancers?: ServiceBalancerPlace;
  /** Whether servers have zones that volumes lack. */
  ignoresVolumeZones: boolean;
}

/** Where the cloud controller makes the load balancers of Services. */
export interface ServiceBalancerPlace {
  /** The name of Octavia's provider. */
  provider: string;
  /** How a balancer chooses a node, in Octavia's words. */
  method: string;
  /** The subnet of the balancers' addresses. */
  subnetId: string;
  /** The subnet that Octavia is told of for each node. */
  memberSubnetId: string;
  /** The network that gives floating IPs. If this is absent, the controller looks for one. */
  floatingNetworkId?: string;
}

export const CLOUD_SECRET = "cloud-config";

/** Both charts mount the Secret in this folder of their pods. */
const MOUNTED_AT = "/etc/config";
const CA_FILE = "ca.pem";

/** A bare value would be cut at `;` or `#`. */
const quoted = (value: string | boolean) => `"${`${value}`.replaceAll(/["\\]/g, "\\$&")}"`;

/** The text of `cloud.conf`. It names no project or domain, because Keystone refuses a scope beside a credential. */
export function renderCloudConfig(access: CloudAccess): string {
  const { loadBalancers: balancers } = access;
  const sections = {
    Global: {
      "auth-url": access.authUrl,
      region: access.region,
      "application-credential-id": access.credentialId,
      "application-credential-secret": access.credentialSecret,
      "ca-file": access.caCertificate && `${MOUNTED_AT}/${CA_FILE}`,
    },
    LoadBalancer: {
      enabled: balancers !== undefined,
      "lb-provider": balancers?.provider,
      "lb-method": balancers?.method,
      "subnet-id": balancers?.subnetId,
      "member-subnet-id": balancers?.memberSubnetId,
      "floating-network-id": balancers?.floatingNetworkId,
      "create-monitor": balancers && true,
    },
    BlockStorage: { "ignore-volume-az": access.ignoresVolumeZones },
    // The firewall closes the metadata service to the nodes.
    Metadata: { "search-order": "configDrive" },
  };
  const linesOf = (values: Record<string, string | boolean | undefined>) =>
    Object.entries(values).flatMap(([key, value]) =>
      value === undefined ? [] : `${key}=${quoted(value)}\n`,
    );
  return Object.entries(sections)
    .map(([name, values]) => `[${name}]\n${linesOf(values).join("")}`)
    .join("\n");
}

/** The Secret that the cloud controller and Cinder CSI read, as a manifest. */
export function cloudSecretOf(access: CloudAccess) {
  const base64 = (text: string) => Buffer.from(text).toString("base64");
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: CLOUD_SECRET, namespace: "kube-system" },
    data: {
      "cloud.conf": base64(renderCloudConfig(access)),
      ...(access.caCertificate && { [CA_FILE]: base64(`${access.caCertificate}\n`) }),
    },
  };
}

/** The flags, without their dashes, that leave a node to the cloud controller. Nova allows two servers of one name. */
export function cloudKubeletFlags(providerId: string | undefined): [name: string, value: string][] {
  return providerId
    ? [
        ["cloud-provider", "external"],
        ["provider-id", providerId],
      ]
    : [];
}
