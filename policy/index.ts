// For any stack on OpenStack or STACKIT, whether or not it is built from kube-foundation's components.
import { PolicyPack } from "@pulumi/policy";
import {
  addressPairsAreNarrow,
  firewallIsClosed,
  listenerHasAllowList,
  listenerIsClosed,
  membersAreClosed,
  rulesDoNotAddUp,
} from "./exposure";
import { controlPlanesAreOdd, controlPlanesAreSpread, poolHasMonitor } from "./redundancy";

new PolicyPack("kube-foundation", {
  enforcementLevel: "mandatory",
  policies: [
    firewallIsClosed,
    listenerIsClosed,
    listenerHasAllowList,
    membersAreClosed,
    rulesDoNotAddUp,
    addressPairsAreNarrow,
    poolHasMonitor,
    controlPlanesAreSpread,
    controlPlanesAreOdd,
  ],
});
