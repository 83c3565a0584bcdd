// The judgement of each run, in front of a model of Pulumi's engine that can fail at any step.
// tests/machines/edit-sequences.drill.test.ts plays such sequences on the real engine.
import fc from "fast-check";
import { generationOf, nextGeneration } from "../../components/model/generations";
import { firstNameOf, planRun } from "../../components/machines/inventory/planned-run";
import { checkSafety, recordOf } from "../../components/machines/inventory/safety";
import { firstSettings, play, sequences } from "../support/edit-sequences";

function modelledCluster() {
  /** By names such as `workers-1.data`. */
  const disks = new Map();
  const off = new Set();
  let [marks, record] = [0, undefined];

  function built() {
    const machines = {};
    for (const [name, { group, number, role, disk, generation }] of disks) {
      const [node] = name.split(".");
      const machine = (machines[node] ??= {
        group,
        number,
        isControlPlane: role === "control-plane",
        dataDisks: [],
      });
      if (disk === "boot") machine.boot = { id: node, generation };
      else machine.dataDisks.push(disk);
    }
    return Object.values(machines);
  }

  /** As the engine takes them: a replacement deletes first, and what is not declared goes last. */
  function stepsFor(groups) {
    const declared = groups.flatMap((group) =>
      group.nodes.flatMap((number) =>
        [...Object.keys(group.dataDisks), "boot"].map((disk) => {
          const node = `${firstNameOf(group)}-${number}`;
          const generation = nextGeneration(
            generationOf(group, number),
            disks.get(`${node}.boot`)?.generation,
          );
          return [
            `${node}.${disk}`,
            { group: firstNameOf(group), role: group.role, number, disk, generation, node },
          ];
        }),
      ),
    );
    const remove = (name) => () => (off.delete(name.replace(/\.boot$/, "")), disks.delete(name));
    const changes = declared.flatMap(([name, wanted]) => {
      const create = () => disks.set(name, { ...wanted, mark: ++marks });
      if (!disks.has(name)) return [create];
      if (wanted.disk !== "boot") return [];
      if (disks.get(name).generation !== wanted.generation) return [remove(name), create];
      return off.has(wanted.node) ? [() => off.delete(wanted.node)] : [];
    });
    const names = new Set(declared.map(([name]) => name));
    return [
      ...changes,
      ...[...disks.keys()]
        .filter((name) => !names.has(name))
        .reverse()
        .map(remove),
    ];
  }

  return {
    async up({ nodeGroups, discardDisks }, failure = Infinity) {
      const groups = Object.entries(nodeGroups).map(([name, group]) => ({ ...group, name, setting: name }));
      const run = planRun({ distribution: "kubeadm", discardDisks, groups }, built(), record);
      const { refusals } = await checkSafety(run, {
        isRunning: async ({ boot }) => !off.has(boot.id),
        rebuildsAtOnce: true,
      });
      if (refusals.length > 0)
        return { ok: false, output: `The cluster is left as it is: ${refusals.join("\n")}` };

      const steps = [() => (record = recordOf(run)), ...stepsFor(groups)];
      steps.slice(0, failure).forEach((step) => step());
      return { ok: failure >= steps.length, output: "" };
    },
    disks: () => Object.fromEntries([...disks].map(([name, { mark }]) => [name, mark])),
    stop: (node) => off.add(node),
    stopped: () => [...off],
  };
}

test("no sequence loses a disk or etcd's quorum unasked, and a run that passes leaves what is described", async () => {
  const seen = {};
  const holds = async (steps) => void (await play(modelledCluster(), firstSettings({}, {}), steps, seen));
  await fc.assert(fc.asyncProperty(sequences(12), holds), { numRuns: 300 });

  const rarely = Object.entries(seen).filter(([, times]) => times < 50);
  expect([Object.keys(seen).length, rarely]).toEqual([6, []]);
});
