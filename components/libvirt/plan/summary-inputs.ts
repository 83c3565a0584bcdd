import {
  type SummaryInputs,
  summarizeGroups,
  summarizeIngress,
  summarizePorts,
} from "../../handoff/summary-inputs";
import { servedPorts } from "../../model/ports";
import { BALANCER_GROUP } from "../../model/api";
import type { LibvirtPlan, LibvirtSettings } from "./cluster";

export function summarizeLibvirt(settings: LibvirtSettings, plan: LibvirtPlan): SummaryInputs {
  const ingress = settings.ingress && summarizeIngress(BALANCER_GROUP, settings.ingress);
  const groups = Object.entries(settings.nodeGroups).map(([name, group]) => ({ ...group, name }));
  return {
    cluster: settings.clusterName,
    ...summarizeGroups([...groups, { name: BALANCER_GROUP, role: "balancer" }]),
    ports: [...summarizePorts(servedPorts(settings)), ...(ingress?.ports ?? [])],
    routes: ingress?.routes,
    virtualAddress: { address: plan.virtualAddress, behindNat: plan.network.mode === "nat" },
  };
}
