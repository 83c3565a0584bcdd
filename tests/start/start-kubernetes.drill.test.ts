// docs/getting-started.md as it is written, where no image can be downloaded. docs/testing.md lists what is substituted.
// Each test carries on from the one before.
import { existsSync, statSync, writeFileSync } from "node:fs";
import { Clone, loginIn as lastCommand } from "../support/clone";
import { WalkThrough } from "../support/walk-through";

jest.setTimeout(90 * 60_000);

let clone, page, first;
beforeAll(async () => {
  // Its home is not this user's, where micromamba may have its settings.
  const settings = Object.entries(process.env).filter(([name]) =>
    /^(CONDA|MAMBA|SSL_|\w+_proxy$)/i.test(name),
  );
  clone = await Clone.create({ env: Object.fromEntries(settings) });
  page = new WalkThrough("docs/getting-started.md", clone);
});
afterAll(() => clone.remove());

/** What the page says to put before a command that has to reach the private libvirt's machines. */
const beside = (program) => ({
  [program]: `${lastCommand(first).match(/^ip netns exec \S+/)[0]} ${program}`,
});

test("npm start ends with a kubectl command that finds both nodes Ready", async () => {
  first = await page.run(1, { "--kubernetes": "--kubernetes --private" });
  const bothReady = /dev-control-1 +Ready .*\ndev-workers-1 +Ready /;
  expect((await clone.run(`cd / && ${lastCommand(first)}`)).stdout).toMatch(bothReady);
  expect((await page.run(2, beside("kubectl"))).stdout).toMatch(bothReady);
  expect(statSync(clone.path(".local/kubeconfig")).mode & 0o077).toBe(0);
});

test("a pod answers through the ingress, over verified TLS", async () => {
  await page.run(3, { ...beside("kubectl"), "busybox:1.37": "lab.invalid/pause:3.10.1" });
  writeFileSync(clone.path("Pulumi.dev.yaml"), page.yaml(4));
  const routed = await page.run(4);
  expect((await page.run(5, beside("curl"))).stdout).toMatch(/^Hello from hello-\S+\n$/);
  expect((await clone.run(`cd / && ${lastCommand(routed)}`)).stdout).toMatch(/^Hello from hello-/);
});

test("the summary and the status need no option", async () => {
  expect((await clone.run("npm run preview -- dev")).stdout).toContain("Nothing changes.");
  const { stdout } = await clone.attempt("npm run status -- dev --timeout 600");
  expect(stdout).toMatch(
    /Nodes +healthy +2 of 2 Ready, on v1.*etcd +healthy.*HAProxy +healthy.*Certificates +healthy/s,
  );
});

test("run again without the option, npm start keeps Kubernetes and changes nothing", async () => {
  const again = await clone.run("npm start");
  expect(again.output).toContain("No resource has changed");
  expect(again.stdout).toContain(lastCommand(first));
});

test("after a power cut, it brings the cluster back with its routes", async () => {
  await clone.run(`labs/libvirt-lab stop ${clone.workFolder()}/libvirt`);
  const { stdout } = await clone.run("npm start");
  const login = stdout.split("\n").find((line) => line.includes(" ssh -F "));
  expect((await clone.run(`${login} ip route`)).stdout).toMatch(/^10\.244\.1\.0\/24 via /m);
  expect((await clone.run(lastCommand(first))).stdout).toMatch(/dev-control-1 +Ready /);
});

test("the page's last step removes it all", async () => {
  const folders = [clone.workFolder(), clone.path(".local")];
  await page.run(6);
  expect(folders.filter(existsSync)).toEqual([]);
  expect(page.stepsNotRun()).toEqual([]);
});
