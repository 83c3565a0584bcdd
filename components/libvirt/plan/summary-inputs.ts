import { type SummaryInputs, summarizeIngress, summarizePorts } from "../../handoff/summary-inputs";
import { servedPorts } from "../../model/ports";
import { BALANCER_GROUP } from "../../settings/libvirt";
import type { LibvirtPlan, LibvirtSettings } from "./cluster";

export function summarizeLibvirt(settings: LibvirtSettings, plan: LibvirtPlan): SummaryInputs {
  const ingress = settings.ingress && summarizeIngress(BALANCER_GROUP, settings.ingress);
  const roles = Object.entries(settings.nodeGroups).map(([name, { role }]) => [name, role] as const);
  const renames = Object.entries(settings.nodeGroups).flatMap(([name, { renamedFrom }]) =>
    renamedFrom ? [[name, renamedFrom]] : [],
  );
  return {
    cluster: settings.clusterName,
    renamedFrom: renames.length > 0 ? Object.fromEntries(renames) : undefined,
    groups: { ...Object.fromEntries(roles), [BALANCER_GROUP]: "balancer" },
    ports: [...summarizePorts(servedPorts(settings)), ...(ingress?.ports ?? [])],
    routes: ingress?.routes,
    virtualAddress: { address: plan.virtualAddress, behindNat: plan.network.mode === "nat" },
  };
}
