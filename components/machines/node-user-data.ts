// The first-boot data of a node in a cloud, in its distribution's format.
import * as pulumi from "@pulumi/pulumi";
import type { DistributionName } from "../model/cluster-args";
import { distributions } from "../model/distributions";
import type { NodeGroupSettings } from "../model/node-group";
import { STACK_USER } from "../model/ssh";
import { isIgnition } from "../model/user-data";
import { asOutput, detached } from "../runtime/arguments";
import { type CheckedInput, fieldOf, mapInput } from "../validation/inputs";
import { renderCloudInit } from "./cloud-init";
import { type Devices, devicesCloudConfig } from "./devices/script";
import type { FirstBoot } from "./first-boot";
import {
  type ConfigSources,
  IGNITION_USER,
  ignitionSource,
  renderNodeIgnition,
  renderOpenShiftIgnition,
} from "./ignition";

const SSH_USERS = { "cloud-init": STACK_USER, ignition: IGNITION_USER, untouched: null };

/** The account that the stack logs in to, or `null` if the distribution's nodes have no SSH. */
export const sshUserOf = (distribution: DistributionName) =>
  SSH_USERS[distributions[distribution].bootFormat];

interface NodeUserDataArgs extends Pick<NodeGroupSettings, "userData" | "role" | "nodes"> {
  distribution: DistributionName;
  openshift: CheckedInput<ConfigSources>;
  insideCidrs: pulumi.Input<string>[];
}

/** Returns a function that gives one node's data. `parent` gets the warnings. */
export function nodeUserData(args: NodeUserDataArgs, parent: pulumi.Resource) {
  const { distribution, userData, openshift, role, nodes, insideCidrs } = args;
  const { bootFormat } = distributions[distribution];
  const source = mapInput(openshift, (given) => ignitionSource(role, given));
  const ca = fieldOf(openshift, "ca");
  if (bootFormat === "ignition" && !source && !userData && nodes.length > 0) {
    const needs = role === "bootstrap" ? "openshift.bootstrapUrl" : "openshift.ca and dns";
    void pulumi.log.warn(
      `These nodes will not join OpenShift: set ${needs}, or the group's userData.`,
      parent,
    );
  }

  return (firstBoot: pulumi.Output<FirstBoot> | undefined, ofNode?: pulumi.Output<Devices>) => {
    if (!firstBoot || bootFormat === "untouched")
      return userData && (asOutput(userData) as pulumi.Output<string>);
    const devices = ofNode && detached(ofNode);
    return asOutput({ firstBoot, source, ca, userData, insideCidrs, devices }).apply(
      ({ firstBoot, ...own }) => {
        if (bootFormat === "ignition") return renderOpenShiftIgnition(firstBoot, own);
        return own.userData && isIgnition(own.userData)
          ? renderNodeIgnition(firstBoot, own.userData)
          : renderCloudInit(firstBoot, { ...own, job: devicesCloudConfig(own.devices) });
      },
    );
  };
}
