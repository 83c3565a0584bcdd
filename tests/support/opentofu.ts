// OpenTofu on labs/baseline, with the provider release that the Pulumi lab wraps.
import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inLab } from "./openstack-lab";
import { checkout, succeed } from "./stack";

const prefix = "/var/tmp/kube-foundation-labs/opentofu";
const tofu = join(prefix, "bin/tofu");
const PLUGIN = "registry.opentofu.org/terraform-provider-openstack/openstack/3.4.0/linux_amd64";

/** `within` runs a command in a lab, and `more` is further configuration. */
export async function baseline({ options = [], within = inLab, more = "" } = {}) {
  const install = ["micromamba", "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge"];
  if (!existsSync(tofu)) await succeed([...install, "opentofu"]);

  const cwd = mkdtempSync(join(tmpdir(), "kube-foundation-baseline-"));
  const provider = (await succeed(["which", "terraform-provider-openstack"])).trim();
  cpSync(join(checkout, "labs/baseline"), cwd, { recursive: true });
  writeFileSync(join(cwd, "more.tf"), more);
  cpSync(provider, join(cwd, "plugins", PLUGIN, "terraform-provider-openstack_v3.4.0"));
  const run = (...args) => succeed([...within, tofu, ...args], { cwd });
  await run("init", "-plugin-dir", "plugins");

  const withWorkers = (workers, ...args) => run(...args, "-var", `workers=${workers}`, ...options);
  return {
    name: "baseline",
    run,
    up: (workers) => withWorkers(workers, "apply", "-auto-approve"),
    withWorkers,
    remove: () => rmSync(cwd, { recursive: true }),
  };
}
