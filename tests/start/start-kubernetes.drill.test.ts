// `npm start -- --kubernetes` where no libvirt runs and no image can be downloaded.
import { statSync } from "node:fs";
import { Clone, loginIn as lastCommand } from "../support/clone";

jest.setTimeout(90 * 60_000);

let clone, first;
beforeAll(async () => {
  // Its home is not this user's, where micromamba may have its settings.
  const settings = Object.entries(process.env).filter(([name]) =>
    /^(CONDA|MAMBA|SSL_|\w+_proxy$)/i.test(name),
  );
  clone = await Clone.create({ env: Object.fromEntries(settings) });
});
afterAll(() => clone.remove());

test("it ends with a kubectl command that finds both nodes Ready", async () => {
  first = await clone.run("npm start -- --private --kubernetes");
  const { stdout } = await clone.run(`cd / && ${lastCommand(first)}`);
  expect(stdout).toMatch(/dev-control-1 +Ready .*\ndev-workers-1 +Ready /);
  expect(statSync(clone.path(".local/kubeconfig")).mode & 0o077).toBe(0);
});

test("run again without the option, it keeps Kubernetes and changes nothing", async () => {
  const again = await clone.run("npm start");
  expect(again.output).toMatch(/Resources:\n +\d+ unchanged\n/);
  expect(lastCommand(again)).toBe(lastCommand(first));
});

test("after a power cut, it brings the cluster back with its routes", async () => {
  await clone.run(`labs/libvirt-lab stop ${clone.workFolder()}/libvirt`);
  const { stdout } = await clone.run("npm start");
  const login = stdout.split("\n").find((line) => line.includes(" ssh -F "));
  expect((await clone.run(`${login} ip route`)).stdout).toMatch(/^10\.244\.1\.0\/24 via /m);
  expect((await clone.run(lastCommand({ stdout }))).stdout).toMatch(/dev-control-1 +Ready /);
});
