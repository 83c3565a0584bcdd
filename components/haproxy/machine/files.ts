import { gzipSync } from "node:zlib";
import type { BalancerPlan } from "../balancer-plan";
import type { CloudConfig } from "../../model/user-data";
import { drainFiles } from "./drain";
import { APPLY, bundle } from "./scripts";
import { renderHaproxy } from "../config";
import type { Files } from "../config/syntax";
import { renderKeepalived } from "./keepalived";
import { sha256 } from "../../model/hash";

/** A balancer's configuration, by path under /etc. */
export function balancerFiles(plan: BalancerPlan): Files {
  const { address, virtualAddress, ingress } = plan;
  return {
    ...Object.fromEntries(
      Object.entries(renderHaproxy(plan)).map(([path, text]) => [`haproxy/${path}`, text]),
    ),
    ...(ingress?.front && drainFiles(address)),
    ...(virtualAddress && { "keepalived/keepalived.conf": renderKeepalived(address, virtualAddress) }),
  };
}

/** A digest of the files' paths and contents. */
export function revisionOf(files: Files): string {
  return sha256(bundle(Object.fromEntries(Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1)))));
}

/** The files' share of Nova's 48 KiB of user data. The rest is for the script, the keys and the user's own. */
export const LARGEST_BOOT_FILES = 36_200;

const pack = (text: string) => gzipSync(text, { level: 9 }).toString("base64");
export const bootSize = (files: Files) => pack(bundle(files)).length;

/**
 * The files for a machine's user data, if a push follows. Any process on the machine can read user data, and nobody
 * would see HAProxy's errors at boot. So an ingress with certificates, raw lines or too many routes boots empty, and
 * gets them by push.
 */
export function filesBeforePush(plan: BalancerPlan): Files {
  const { ingress } = plan;
  const files = balancerFiles(plan);
  if (!ingress) return files;
  const { certificates, raw, routes } = ingress;
  const withheld = [...Object.values({ ...certificates, ...raw }), ...routes.map(({ raw }) => raw)];
  if (!withheld.some(Boolean) && bootSize(files) <= LARGEST_BOOT_FILES) return files;
  const empty = { routes: [], certificates: {}, raw: {}, awaitsPush: true };
  return balancerFiles({ ...plan, ingress: { ...ingress, ...empty } });
}

const withoutComments = (script: string) => script.replaceAll(/^ *# .*\n/gm, "");

const LONGEST_UNPACKED = 12_000;

function cloudConfig(file: { content: string; encoding?: string }): CloudConfig {
  const [script, path] = ["/etc/kube-foundation/apply", "/etc/kube-foundation/first-boot"];
  return {
    write_files: [
      { path: script, permissions: "0700", encoding: "gz+b64", content: pack(withoutComments(APPLY)) },
      { path, permissions: "0600", ...file },
    ],
    // cloud-init joins all `runcmd` entries into one script. Without `exit`, that script would go on and report
    // success.
    runcmd: [`${script} <${path} || exit`],
  };
}

/** What a machine's cloud-config needs to come up with these files. */
export function balancerCloudConfig(files: Files): CloudConfig {
  const text = bundle(files);
  return cloudConfig(
    text.length <= LONGEST_UNPACKED ? { content: text } : { encoding: "gz+b64", content: pack(text) },
  );
}

/** The largest result of `balancerCloudConfig`, for checking the size of user data before any address is known. */
export const LARGEST_CLOUD_CONFIG = cloudConfig({
  encoding: "gz+b64",
  content: "x".repeat(LARGEST_BOOT_FILES),
});
