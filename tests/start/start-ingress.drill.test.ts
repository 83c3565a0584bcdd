// The first quarter of an hour with an ingress, and without the wait for Kubernetes. The site runs on the lab's host.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Clone, loginIn as lastCommand } from "../support/clone";
import { labImage, LibvirtLab } from "../support/libvirt-lab";

let lab, clone, started;
beforeAll(async () => {
  const image = await labImage();
  lab = await LibvirtLab.start();
  const site = join(lab.folder, "site");
  mkdirSync(site);
  writeFileSync(join(site, "index.html"), "Hello");
  lab.serve("python3", "-m", "http.server", "--directory", site, "8000");

  clone = await Clone.create({ within: lab.within, env: { LIBVIRT_DEFAULT_URI: lab.uri } });
  const route = "{ host: hello.test, addresses: [10.20.0.1], port: 8000, tls: generate }";
  clone.editSettings(
    (text) =>
      `${text.replace("worker, nodes: 1", "worker, nodes: 0")}  image: ${image}\n  ingress: { routes: [${route}] }\n`,
  );
  started = await clone.run("npm start");
});
afterAll(async () => {
  await clone?.remove();
  await lab.stop();
});

test("npm start shows its steps, and no resource's type", () => {
  expect(started.output).not.toContain("pulumi-nodejs:dynamic");
  expect(started.output.split("\n").length).toBeLessThan(60);
});

test("it ends with the ingress's address, and a curl that works over verified TLS", async () => {
  expect(started.stdout).toContain("The ingress is at 10.20.0.2.");
  expect(lastCommand(started)).toContain("--cacert");
  expect((await clone.run(`cd / && ${lastCommand(started)}`)).stdout).toBe("Hello");
});

test("the summary needs no option", async () => {
  expect((await clone.run("npm run preview -- dev")).stdout).toContain("Nothing changes.");
});
