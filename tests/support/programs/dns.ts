// ClusterDns alone, on addresses that it did not make.
import * as pulumi from "@pulumi/pulumi";
import { RandomInteger } from "@pulumi/random";
import { ClusterDns } from "kube-foundation/libvirt";

const config = new pulumi.Config();
// Unknown in the first preview, as a cloud's addresses are.
const host = new RandomInteger("host", { min: 80, max: 80 }).result;

new ClusterDns("dns", {
  ...config.requireObject("dns"),
  ingressAddress: pulumi.interpolate`192.0.2.${host}`,
});
