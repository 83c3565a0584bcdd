// Edits, failed runs and retries on the real engine, in both labs.
import fc from "fast-check";
import { play, sequences } from "../support/edit-sequences";
import { worldOnLibvirt, worldOnOpenStack } from "../support/lab-worlds";
import { testLosses } from "../support/no-loss";

describe("chosen edits on OpenStack", () => testLosses(() => worldOnOpenStack("kept")));

test.each([
  ["libvirt", worldOnLibvirt],
  ["OpenStack", worldOnOpenStack],
])("a random sequence on %s", async (_, start) => {
  const [steps] = fc.sample(sequences(6), { seed: Number(process.env.SEED ?? 1), numRuns: 1 });
  const world = await start("edited", { refreshes: true });
  const seen = await play(world, world.first, steps).finally(() => world.end());
  console.log(seen);
  expect(seen.passed).toBeGreaterThan(1);
});
