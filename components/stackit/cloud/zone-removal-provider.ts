// STACKIT deletes a zone together with every record in it, other people's too, and its provider can't list records.
import { zoneRemoval } from "../../dns/zone-removal";
import { callApi, dnsUrl, listInDns } from "./client";

export interface StackitZone {
  projectId: string;
  zoneId: string;
  name: string;
}

const urlOf = (zone: StackitZone) => dnsUrl(zone, `zones/${zone.zoneId}`);

export const stackitZoneRemovalProvider = zoneRemoval<StackitZone>({
  recordsOf: (zone) => listInDns(`${urlOf(zone)}/rrsets`, "rrSets"),
  remove: async (zone) => void (await callApi("DELETE", urlOf(zone))),
  commandFor: ({ zoneId, projectId }) => `stackit dns zone delete ${zoneId} --project-id ${projectId}`,
});
