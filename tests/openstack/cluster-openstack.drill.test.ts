// docs/getting-started-openstack.md as it is written, on real guests. docs/testing.md lists what is substituted. Before
// the page's last step, the cluster also gets a pod and an ingress tier. Each test carries on from the one before.
import { copyFileSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse, parseAllDocuments, stringify } from "yaml";
import { merge } from "../../components/model/merge";
import { Clone } from "../support/clone";
import { figure, secondsOf } from "../support/figures";
import { SHOP_ROUTE, testIngressChanges } from "../support/ingress-changes";
import { kubectlFor, kubernetesProgram, LAB_INSTALL, WEB_MANIFESTS } from "../support/kubernetes";
import { labImage } from "../support/libvirt-lab";
import { changed } from "../support/openstack-changes";
import { PacketCluster, packetLab } from "../support/packet-lab";
import { sshTo } from "../support/ssh";
import { succeed, TestStack } from "../support/stack";
import { WalkThrough } from "../support/walk-through";

jest.setTimeout(90 * 60_000);

/** An emulated control plane has to share two cores with a whole cloud, so it is spared what the drill does not use. */
function lightened(kubeadm) {
  const extraEnvs = [{ name: "GOGC", value: "400" }];
  const controllers = "*,bootstrapsigner,-garbagecollector,-resourcequota,-horizontalpodautoscaling";
  const lighter = {
    apiServer: { extraEnvs, extraArgs: [{ name: "enable-priority-and-fairness", value: "false" }] },
    controllerManager: { extraEnvs, extraArgs: [{ name: "controllers", value: controllers }] },
    scheduler: { extraEnvs },
  };
  return parseAllDocuments(kubeadm)
    .map((document) => document.toJS())
    .map((each) =>
      stringify(each.kind === "ClusterConfiguration" ? merge(each, lighter) : each, {
        aliasDuplicateObjects: false,
      }),
    )
    .join("---\n");
}

const patient = { readyTimeoutSeconds: 1800 };
const node = { image: "kubernetes", flavor: "tiny-node", ...patient };

const LAB_LOGIN = {
  "clouds.production.auth.auth_url": "http://127.0.0.1:5000/v3",
  "clouds.production.auth.username": "demo",
  "clouds.production.auth.password": "password",
  "clouds.production.auth.project_name": "demo",
};

/** The page's stack, with what the lab needs in the place of a real cloud's names and speed. */
function forTheLab({ config }) {
  return changed(config, {
    image: "debian",
    "nodeGroups.control": { ...config.nodeGroups.control, ...node },
    "nodeGroups.workers": { ...config.nodeGroups.workers, ...node },
    "bastion.flavor": "tiny",
    "network.nameservers": ["203.0.113.1"],
    // An emulated API server can take longer over /readyz than an amphora waits.
    "api.healthCheck": "tcp",
    install: { ...LAB_INSTALL, kubeadm: lightened(LAB_INSTALL.kubeadm), ...config.install },
  });
}

let clone, page, settings, cluster, kubectl;

beforeAll(async () => {
  await packetLab.startOpenStack();
  await succeed(packetLab.labCommand("qemu"));
  for (const name of ["debian", "kubernetes"])
    await succeed(packetLab.labCommand("image", name, await labImage(name)));

  clone = await Clone.create({
    env: {
      PATH: `${dirname(kubernetesProgram("kubectl"))}:${process.env.PATH}`,
      PULUMI_CONFIG_PASSPHRASE: "for tests",
      PULUMI_SKIP_CONFIRMATIONS: "true",
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    },
  });
  clone.env.PULUMI_HOME = join(clone.env.HOME, ".pulumi");
  // The lab's own login is taken away, so that only the page's clouds.yaml can open the cloud.
  const ownLogin = 'unset "${!OS_@}"; OS_CLIENT_CONFIG_FILE=$0 exec "$@"';
  clone.within = [...packetLab.inLab, "bash", "-c", ownLogin, cloudsFile()];
  page = new WalkThrough("docs/getting-started-openstack.md", clone);
});
afterAll(() => clone.remove());

const cloudsFile = () => join(clone.env.HOME, ".config/openstack/clouds.yaml");

describe("the walk-through", () => {
  test("the credentials work, the settings pass the check, and the stack is made", async () => {
    mkdirSync(dirname(cloudsFile()), { recursive: true });
    writeFileSync(cloudsFile(), stringify(changed(parse(page.yaml(2)), LAB_LOGIN)));
    expect((await page.run(2)).stdout).toMatch(/ debian [^]* tiny-node [^]* public /);

    settings = forTheLab(parse(page.yaml(3)));
    writeFileSync(clone.path("Pulumi.prod.yaml"), stringify({ config: settings }));
    await page.run(3);
    expect((await page.run(4)).output).toContain("Created stack 'prod'");
  });

  test("one up ends in Ready nodes, which kubectl reaches at the public address", async () => {
    figure("cluster-openstack: the first up", `${Math.round(await secondsOf(() => page.run(5)))} s`);
    expect((await page.run(6)).stdout).toMatch(/prod-control-1 +Ready .*\nprod-workers-1 +Ready /);
    expect((await clone.run("grep server: prod.kubeconfig")).stdout).toContain("https://203.0.113.");
    expect(statSync(clone.path("prod.kubeconfig")).mode & 0o077).toBe(0);
  });

  test("SSH reaches a node through the bastion", async () => {
    expect((await page.run(7)).stdout).toBe("prod-control-1\n");
  });
});

test("a second up adds an ingress tier and a pod", async () => {
  const env = {
    PULUMI_BACKEND_URL: `file://${clone.env.HOME}/pulumi-state?metadata=skip`,
    PULUMI_STACK: "prod",
  };
  const stack = new TestStack("prod", { within: clone.within, env });
  copyFileSync(clone.path("Pulumi.prod.yaml"), stack.file);
  // The last of the ingress's tests destroys the cluster, which is the page's last step.
  stack.destroy = () => page.run(8);
  cluster = Object.assign(new PacketCluster(), { name: "prod", settings, stack });
  kubectl = kubectlFor(stack);

  const { changes } = await cluster.up({
    // The lab has one host for guests.
    ingress: { flavor: "tiny", antiAffinity: "soft", routes: [SHOP_ROUTE], ...patient },
    "install.manifests": WEB_MANIFESTS,
  });
  expect(changes.filter((change) => change.includes(" Instance "))).toEqual([
    "create Instance ingress-1",
    "create Instance ingress-2",
  ]);
});

test("a pod reads no user data, from the metadata service or from the config drive", async () => {
  await cluster.answerAsMetadataService();
  const ssh = await sshTo(cluster.stack);
  const ask = "curl --silent --max-time 20 http://169.254.169.254/ || echo no answer";
  expect(await ssh("prod-bastion", ask)).toBe("169.254.169.254");
  // As a pod on the host's network would ask.
  expect(await ssh("prod-workers-1", ask)).toBe("no answer");
  expect(await ssh("prod-workers-1", "sudo blkid --label config-2")).toBe("/dev/sr0");

  await kubectl("rollout", "status", "deployment/web", "--timeout=15m");
  const inPod = (script) =>
    kubectl("exec", "deployment/web", "--", "busybox", "sh", "-c", `(${script}) 2>&1; true`);
  expect(
    await inPod("busybox timeout 20 busybox wget -qO- http://169.254.169.254/ || echo no answer"),
  ).toMatch(/no answer$/);
  expect(await inPod("busybox mknod /sr0 b 11 0 && busybox head -c 1 /sr0")).toContain(
    "Operation not permitted",
  );
});

testIngressChanges(
  () => cluster,
  () => "it's prod-workers-1",
  { intervalMs: 1000 },
);

test("every step of the page has run, but for the first, which installs from npm", () => {
  expect(page.stepsNotRun()).toEqual([1]);
});
