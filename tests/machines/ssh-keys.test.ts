import { mockStack } from "../support/mock-cloud";

const keyOf = (letter) => {
  const body = Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0 "), Buffer.alloc(32, letter)]);
  return `ssh-ed25519 ${body.toString("base64")} ${letter}@example.org`;
};
const [alice, bob] = ["a", "b"].map(keyOf);
const bastion = { flavor: "small" };

/** The state of a run, as the engine would keep it. `released` leaves out what release 0.1.0 did not have. */
function stateOf(run, released = false) {
  const entries = Object.entries(run.state)
    .filter(([urn]) => !released || !/:(Keyring|AuthorizedKeys)::/.test(urn))
    .map(([urn, { outputs }]) => {
      // Mocks put the stack's type before that of a component, and not before those of its children.
      const whole = urn.replace(
        "::kube-foundation:index:ClusterLogin$",
        () => "::pulumi:pulumi:Stack$kube-foundation:index:ClusterLogin$",
      );
      return [whole, { outputs }];
    });
  return { after: { state: Object.fromEntries(entries) } };
}

const visited = (run) =>
  run.all("AuthorizedKeys").flatMap(({ inputs }) => inputs.hosts.map(({ name }) => name));
const servers = (run) => run.all("Instance").map(({ inputs }) => inputs.name);

describe("with a bastion and an ingress", () => {
  const settings = { bastion, sshKeys: [alice], ingress: { flavor: "small", routes: [] } };
  let first;
  beforeAll(async () => (first = await mockStack(settings)));

  test("a new stack has one step for each group, and logs in nowhere", () => {
    const names = first.all("AuthorizedKeys").map(({ name }) => name);
    expect(names.sort()).toEqual(["bastion", "control", "ingress", "workers"]);
    expect(visited(first)).toEqual([]);
  });

  test("no machine is built before its keys are on record", () => {
    for (const server of first.all("Instance")) expect(first.awaitedBy(server)).toContain("Keyring login");
  });

  test("another key goes to every machine", async () => {
    const run = await mockStack({ ...settings, sshKeys: [bob] }, stateOf(first));
    expect(visited(run).sort()).toEqual(servers(first).sort());
    expect(run.one("AuthorizedKeys", "workers").inputs.withdrawn).toEqual({ [alice.split(" ")[1]]: 1 });
  });

  test("the old key of a rotation goes only once every group has the new one", async () => {
    const run = await mockStack({ ...settings, machines: { keyGeneration: 2 } }, stateOf(first));
    const retirement = run.one("AuthorizedKeys", "bastion.retired");
    const admissions = first.all("AuthorizedKeys").map(({ name }) => `AuthorizedKeys ${name}`);
    expect(run.awaitedBy(retirement)).toEqual(expect.arrayContaining(admissions));
    expect(retirement.inputs.pairs).toEqual([
      expect.objectContaining({ privateKey: expect.stringContaining("login.2") }),
    ]);
    expect(run.one("Readiness", "control-1").inputs.privateKey).toMatch(/\nlogin\.2\n.*\nlogin\n/s);
  });

  test("the upgrade from 0.1.0 logs in to every machine", async () => {
    expect(visited(await mockStack(settings, stateOf(first, true))).sort()).toEqual(servers(first).sort());
  });

  test("a change to a key's options goes to every machine too", async () => {
    const run = await mockStack({ ...settings, sshKeys: [`restrict ${alice}`] }, stateOf(first));
    expect(visited(run).sort()).toEqual(servers(first).sort());
    expect(run.one("AuthorizedKeys", "workers").inputs.withdrawn).toEqual({});
  });
});

test("without SSH, the upgrade from 0.1.0 says that it can't vouch for the machines", async () => {
  const released = stateOf(await mockStack({ sshKeys: [alice] }), true);
  expect((await mockStack({}, released)).warnings).toContainEqual(
    expect.stringContaining("no SSH to check their keys"),
  );
});

test("machines.keyType gives the stack's key and every host key that type", async () => {
  const run = await mockStack({ bastion, machines: { keyType: "ECDSA" } });
  const types = run.all("PrivateKey").map(({ inputs }) => `${inputs.algorithm} ${inputs.ecdsaCurve}`);
  expect(types).toEqual(Array(7).fill("ECDSA P256"));
});

test("a group whose user data is an Ignition file gets Ignition, with the stack's account", async () => {
  const userData = '{"ignition":{"version":"3.3.0"}}';
  const control = { role: "control-plane", nodes: 1, flavor: "medium", userData };
  const run = await mockStack({ sshKeys: [alice], nodeGroups: { control } });
  expect(JSON.parse(run.one("Instance").inputs.userData)).toMatchObject({
    ignition: { config: { merge: [{ source: `data:;base64,${btoa(userData)}` }] } },
    passwd: { users: [{ name: "kube-foundation", sshAuthorizedKeys: [expect.any(String), alice] }] },
  });
});
