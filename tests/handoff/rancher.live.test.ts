// The install script, as bash runs it against stand-ins for SSH and for k3s or RKE2. Each test carries on from the last.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { renderRancherScript } from "kube-foundation";
import { described } from "../support/hand-offs";
import { execute } from "../support/stack";

const STAND_INS = join(__dirname, "../support/stand-in-rancher");
const NODES = ["control-1", "control-2", "control-3", "workers-1", "workers-2"];
const cloud = {
  authUrl: "https://cloud.test",
  credentialId: "a",
  credentialSecret: "b'$(c)",
  ignoresVolumeZones: false,
};

describe.each(["k3s", "rke2"])("%s", (name) => {
  const folder = mkdtempSync(join(tmpdir(), "kube-foundation-rancher-"));
  const path = (...parts) => join(folder, ...parts);
  const textOf = (...parts) => readFileSync(path(...parts), "utf8");
  const rebuild = (...nodes) => nodes.forEach((node) => rmSync(path(`k-${node}`), { recursive: true }));
  const script = renderRancherScript(name, ...described(NODES), cloud);

  beforeAll(() => {
    mkdirSync(path("programs"));
    for (const program of [name, "systemctl", "curl"])
      symlinkSync(join(STAND_INS, "rancher"), path("programs", program));
    symlinkSync("/usr/bin/mawk", path("programs/awk"));
    writeFileSync(path("install.sh"), script);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  async function install(own = {}) {
    writeFileSync(path("events"), "");
    const env = {
      PATH: `${STAND_INS}:${process.env.PATH}`,
      STAND_INS: folder,
      PROGRAM: name,
      TIMEOUT_SECONDS: "0",
      ...own,
    };
    const { ok, stderr } = await execute(["bash", "install.sh"], { cwd: folder, env });
    return { ...(!ok && { refusal: stderr }), events: textOf("events").match(/.+/g)?.sort() ?? [] };
  }

  test("ShellCheck finds no fault", async () => {
    expect((await execute(["shellcheck", "--severity", "warning", path("install.sh")])).output).toBe("");
  });

  test("the first run starts one cluster, and the others join it", async () => {
    const joins = NODES.slice(1).map((node) => `join k-${node} v1`);
    expect(await install({ VERSION: "v1" })).toEqual({ events: [...joins, "start k-control-1"] });
    expect(textOf("k.kubeconfig")).toBe("server: https://api.k.test:6443\n");
    expect(statSync(path("k.kubeconfig")).mode & 0o777).toBe(0o600);
    expect(atob(JSON.parse(textOf("applied")).data["cloud.conf"])).toContain(cloud.credentialSecret);
  });

  test("no command line holds a token, and no agent the servers' token", () => {
    const token = textOf("k-control-1/etc/rancher", name, "token");
    expect(token).toMatch(/^\w{64}$/);
    expect(textOf("commands") + textOf("k-workers-1/etc/rancher", name, "token")).not.toContain(token);
  });

  test("a second run changes nothing", async () => expect(await install()).toEqual({ events: [] }));

  test("a rebuilt first server joins the others, at their version", async () => {
    rebuild("control-1");
    expect(await install()).toEqual({ events: ["delete k-control-1", "join k-control-1 v1"] });
    expect(textOf("k-control-1/etc/rancher", name, "config.yaml")).toMatch(
      /^server: https:\/\/10\.0\.0\.12:\d+$/m,
    );
  });

  test("a server whose settings the others would reject keeps its Node", async () => {
    rebuild("control-2");
    writeFileSync(
      path("install.sh"),
      renderRancherScript(name, ...described(NODES, { podCidr: "10.9.0.0/16" })),
    );
    expect(await install()).toEqual({
      refusal: expect.stringContaining("k-control-2 can't join"),
      events: [],
    });
  });

  test("no cluster is started while a node does not answer, a node has been in one, or an API answers", async () => {
    const refusedFor = (why) => ({ refusal: expect.stringContaining(why), events: [] });
    rebuild("control-1", "control-2");
    writeFileSync(path("k-control-3/off"), "");
    expect(await install()).toEqual(refusedFor("k-control-3 does not answer"));
    rebuild("control-3");
    expect(await install()).toEqual(refusedFor("some nodes have been in a cluster"));
    rebuild("workers-1", "workers-2");
    expect(await install()).toEqual(refusedFor("no second cluster was started"));
  });
});
