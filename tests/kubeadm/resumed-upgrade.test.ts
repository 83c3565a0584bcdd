// What a run does with an upgrade or a turn that an earlier run has left unfinished.
import { runStep } from "../../components/kubeadm/access/node-machine";
import { upgradeProvider } from "../../components/kubeadm/steps/upgrade-provider";
import { readProgress } from "../../components/kubeadm/upgrade/progress";
import { Upgrade } from "../../components/kubeadm/upgrade/upgrade";
import { leavePools } from "../../components/machines/rollout/pools";
import { leaveProvider } from "../../components/machines/rollout/step-providers";

jest.mock("../../components/kubeadm/access/node-machine");
jest.mock("../../components/kubeadm/access/etcd");
jest.mock("../../components/machines/rollout/pools");
jest.mock("../../components/kubeadm/upgrade/progress", () => ({
  ...jest.requireActual("../../components/kubeadm/upgrade/progress"),
  readProgress: jest.fn(),
}));

const target = {
  from: "1.33.4",
  version: "1.34.3",
  repository: { url: "https://apt.test" },
  controlPlanes: [],
};
const controlPlane = (name, facts, status = undefined) => ({
  host: { name },
  isControlPlane: true,
  facts,
  status,
});

beforeEach(() => {
  jest.clearAllMocks();
  runStep.mockResolvedValue("");
  for (const method of ["log", "warn"]) jest.spyOn(console, method).mockImplementation(() => undefined);
});

test.each([
  ["runs kubeadm again for the add-ons, while no kubelet is new", undefined, ["c2"]],
  ["is left alone once a kubelet is new", { version: "v1.34.3" }, []],
])("the last of the upgraded control planes %s", async (_, status, expected) => {
  const facts = { upgradedTo: "1.34.3" };
  await new Upgrade(target, [controlPlane("c1", facts, status), controlPlane("c2", facts)]).run();
  expect(runStep.mock.calls.map(([{ host }]) => host.name)).toEqual(expected);
});

describe("while a control plane has yet to leave", () => {
  function upgrade(facts) {
    const nodes = [controlPlane("c1", facts, { version: "v1.33.4", isControlPlane: true })];
    readProgress.mockResolvedValue({ nodes, faults: ["c2: it has yet to leave"], losesControlPlane: true });
    return (isSecondTry) => upgradeProvider.create({ ...target, nodes, isSecondTry });
  }

  test("no upgrade begins", () =>
    expect(upgrade({})(false)).rejects.toThrow("Set install.version back to 1.33.4"));

  test("one that has begun waits for the next run, so that this run can remove the machine", async () => {
    expect((await upgrade({ snapshotBefore: "1.34.3" })(true)).outs).toEqual({ reached: "1.33.4" });
    expect(runStep).not.toHaveBeenCalled();
  });
});

test.each([
  [true, [30080]],
  [false, []],
])(
  "with isUnfinished %s, a machine whose ports are closed has to serve %j again",
  async (isUnfinished, ports) => {
    leavePools.mockResolvedValue([]);
    const inputs = { isDue: true, connection: {}, ports: [30080], isUnfinished };
    const { outs } = await leaveProvider({}).update("leave", { servingPorts: [30080] }, inputs);
    expect(outs.servingPorts).toEqual(ports);
  },
);
