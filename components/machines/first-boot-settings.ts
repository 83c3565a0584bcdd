import * as pulumi from "@pulumi/pulumi";
import { RandomPassword } from "@pulumi/random";
import { createHmac } from "node:crypto";

/**
 * Lets the summary of a preview say which first-boot settings change. A preview hides secrets, so each input is a
 * fingerprint of one setting. The key for the fingerprints is a secret too, so that nobody can test a guess.
 */
export class FirstBootSettings extends pulumi.ComponentResource {
  constructor(name: string, settings: pulumi.Inputs, parent: pulumi.Resource) {
    const key = new RandomPassword(`${name}-fingerprints`, { length: 32 }, { parent }).result;
    const fingerprintOf = (setting: unknown) =>
      pulumi
        .all([key, setting])
        .apply(([key, value]) => createHmac("sha256", key).update(JSON.stringify(value)).digest("base64"));
    const given = Object.entries(settings).filter(([, value]) => value !== undefined);
    const inputs = Object.fromEntries(
      given.map(([path, value]) => [path, pulumi.unsecret(fingerprintOf(value))]),
    );
    super("kube-foundation:index:FirstBootSettings", name, inputs, { parent });
    this.registerOutputs();
  }
}
