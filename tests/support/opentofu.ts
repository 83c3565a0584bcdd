// OpenTofu on labs/baseline, with the provider release that the Pulumi lab wraps.
import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inLab } from "./openstack-lab";
import { checkout, succeed } from "./stack";

const prefix = "/var/tmp/kube-foundation-labs/opentofu";
const tofu = join(prefix, "bin/tofu");
const PLUGIN = "registry.opentofu.org/terraform-provider-openstack/openstack/3.4.0/linux_amd64";

export async function baseline(...options) {
  const install = ["micromamba", "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge"];
  if (!existsSync(tofu)) await succeed([...install, "opentofu"]);

  const cwd = mkdtempSync(join(tmpdir(), "kube-foundation-baseline-"));
  const provider = (await succeed(["which", "terraform-provider-openstack"])).trim();
  cpSync(join(checkout, "labs/baseline"), cwd, { recursive: true });
  cpSync(provider, join(cwd, "plugins", PLUGIN, "terraform-provider-openstack_v3.4.0"));
  const run = (...args) => succeed([...inLab, tofu, ...args], { cwd });
  await run("init", "-plugin-dir", "plugins");

  const withWorkers = (workers, ...args) => run(...args, "-var", `workers=${workers}`, ...options);
  return {
    name: "baseline",
    up: (workers) => withWorkers(workers, "apply", "-auto-approve"),
    previewUnchanged: (workers) => withWorkers(workers, "plan", "-detailed-exitcode"),
    destroy: (workers) => withWorkers(workers, "destroy", "-auto-approve"),
    remove: () => rmSync(cwd, { recursive: true }),
  };
}
