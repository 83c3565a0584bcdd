// A ClusterLogin with a bastion and a node behind it, which the test boots from the `userData` output.
import * as pulumi from "@pulumi/pulumi";
import { ClusterLogin } from "kube-foundation/libvirt";
import { renderCloudInit } from "../../../dist/machines/cloud-init";

const config = new pulumi.Config();
const login = new ClusterLogin("login", {
  sshKeys: config.requireObject("sshKeys"),
  machines: config.requireObject("machines"),
});
const cluster = new pulumi.ComponentResource("kube-foundation:index:TestCluster", "cluster");

function machine(name: string, address: string, via?: pulumi.Input<unknown>) {
  const { hostKey, firstBoot } = login.createHostKey(name, name, cluster);
  const host = pulumi.output({ name, address, user: "kube-foundation", hostKey, via });
  login.keyring.keep(name, { hosts: pulumi.all([host]) as never, after: [], timeoutSeconds: 5 }, cluster);
  return { host, userData: firstBoot.apply(renderCloudInit) };
}

const bastion = machine("bastion", "10.40.0.2");
const node = machine("node", "10.40.0.3", bastion.host);

export const userData = [bastion.userData, node.userData];
export const sshPrivateKey = login.privateKey;
