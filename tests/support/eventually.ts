import { setTimeout as sleep } from "node:timers/promises";

/** Repeats `work` until it no longer throws, and gives its result. */
export async function eventually(work, seconds = 180) {
  const deadline = Date.now() + seconds * 1000;
  for (let pause = 25; ; pause = Math.min(2 * pause, 1000)) {
    try {
      return await work();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(pause);
    }
  }
}
