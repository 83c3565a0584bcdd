import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import type { BalancerPlan } from "../plan/balancer";
import type { CloudConfig } from "../spec/user-data";
import { APPLY, bundle } from "./balancer-scripts";
import { renderHaproxy } from "./haproxy";
import type { Files } from "./haproxy/syntax";
import { renderKeepalived } from "./keepalived";

/** A balancer's configuration, by path under /etc. */
export function balancerFiles(plan: BalancerPlan): Files {
  const { address, virtualAddress } = plan;
  return {
    ...Object.fromEntries(
      Object.entries(renderHaproxy(plan)).map(([path, text]) => [`haproxy/${path}`, text]),
    ),
    ...(virtualAddress && { "keepalived/keepalived.conf": renderKeepalived(address, virtualAddress) }),
  };
}

export const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

/** Differs whenever the files do. */
export function revisionOf(files: Files): string {
  return sha256(bundle(Object.fromEntries(Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1)))));
}

const LONGEST_UNCOMPRESSED = 12_000;

/** What a machine's cloud-config needs to come up with these files. */
export function balancerCloudConfig(files: Files): CloudConfig {
  const [script, path] = ["/etc/kube-foundation/apply", "/etc/kube-foundation/first-boot"];
  const text = bundle(files);
  const content =
    text.length <= LONGEST_UNCOMPRESSED
      ? { content: text }
      : { encoding: "gz+b64", content: gzipSync(text, { level: 9 }).toString("base64") };
  return {
    write_files: [
      { path: script, permissions: "0700", content: APPLY },
      { path, permissions: "0600", ...content },
    ],
    // cloud-init joins these commands into one script, which would go on to report success.
    runcmd: [`${script} <${path} || exit`],
  };
}
