// The keys of kubeadm's API v1beta4. kubeadm only warns of any other key, and goes on without it.
import { isMap, nearest } from "../../validation/shapes";

/** A key leads to the keys of its map, or of each map in its list. With `true`, nothing below it is checked. */
interface Keys {
  [key: string]: Keys | true;
}

const keys = (names: string): Keys => Object.fromEntries(names.split(" ").map((name) => [name, true]));

const flags = keys("name value");

const component = {
  extraArgs: flags,
  extraEnvs: keys("name value valueFrom"),
  extraVolumes: keys("name hostPath mountPath readOnly pathType"),
};

const ofEveryNode = {
  ...keys("apiVersion kind dryRun skipPhases"),
  nodeRegistration: {
    ...keys("name criSocket ignorePreflightErrors imagePullPolicy imagePullSerial"),
    taints: keys("key value effect timeAdded"),
    kubeletExtraArgs: flags,
  },
  patches: keys("directory"),
  timeouts: {
    ...keys("controlPlaneComponentHealthCheck kubeletHealthCheck kubernetesAPICall etcdAPICall"),
    ...keys("tlsBootstrap discovery upgradeManifests"),
  },
};

const ofEveryUpgrade = {
  ...keys("certificateRenewal etcdUpgrade ignorePreflightErrors skipPhases imagePullPolicy imagePullSerial"),
  patches: ofEveryNode.patches,
};

const KEYS: Record<string, Keys> = {
  InitConfiguration: {
    ...ofEveryNode,
    ...keys("localAPIEndpoint certificateKey"),
    bootstrapTokens: keys("token description ttl expires usages groups"),
  },
  JoinConfiguration: { ...ofEveryNode, ...keys("caCertPath discovery controlPlane") },
  UpgradeConfiguration: {
    ...keys("apiVersion kind"),
    apply: { ...ofEveryUpgrade, ...keys("kubernetesVersion forceUpgrade") },
    node: ofEveryUpgrade,
    timeouts: ofEveryNode.timeouts,
  },
  ClusterConfiguration: {
    ...keys(
      "apiVersion kind kubernetesVersion controlPlaneEndpoint certificatesDir imageRepository clusterName",
    ),
    ...keys("featureGates encryptionAlgorithm certificateValidityPeriod caCertificateValidityPeriod"),
    etcd: {
      external: true,
      local: {
        ...keys("imageRepository imageTag dataDir serverCertSANs peerCertSANs"),
        extraArgs: flags,
        extraEnvs: component.extraEnvs,
      },
    },
    networking: keys("serviceSubnet podSubnet dnsDomain"),
    apiServer: { ...component, certSANs: true },
    controllerManager: component,
    scheduler: component,
    dns: keys("imageRepository imageTag disabled"),
    proxy: keys("disabled"),
  },
};

function* unknownKeys(value: unknown, known: Keys, path: string): Iterable<string> {
  for (const map of [value].flat().filter(isMap)) {
    for (const [key, inner] of Object.entries(map)) {
      const below = Object.hasOwn(known, key) ? known[key] : undefined;
      if (typeof below === "object") yield* unknownKeys(inner, below, `${path}.${key}`);
      if (below) continue;
      const meant = nearest(key, Object.keys(known));
      const advice = meant
        ? `did you mean ${meant}?`
        : `the keys there are ${Object.keys(known).sort().join(", ")}`;
      yield `kubeadm would ignore ${path}.${key.slice(0, 60)}; ${advice}`;
    }
  }
}

/** Why a document can't be used, if it has a key that kubeadm does not know. */
export function unknownKeyIn(kind: string, document: object): string | undefined {
  const known = KEYS[kind];
  const [first] = known ? unknownKeys(document, known, kind) : [];
  return first;
}
