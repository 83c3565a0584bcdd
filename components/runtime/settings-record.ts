import * as pulumi from "@pulumi/pulumi";
import { RandomPassword } from "@pulumi/random";
import { createHmac } from "node:crypto";
import { Concealed } from "../model/setting-entries";
import { asOutput } from "./arguments";
import { declaredSettings } from "./declared-settings";
import { programEnded } from "./program";

/**
 * Keeps the settings in the state as its inputs, where the summary of the next preview finds them. The key for the
 * fingerprints is a secret, so that nobody can test a guess.
 */
class SettingsRecord extends pulumi.ComponentResource {
  constructor(name: string, key: pulumi.Output<string>, parent: pulumi.Resource) {
    const fingerprintOf = ({ value }: Concealed) =>
      asOutput({ key, value }).apply(({ key, value = null }) =>
        createHmac("sha256", key).update(JSON.stringify(value)).digest("base64"),
      );
    const entries = Object.entries(declaredSettings().entries).map(([path, value]) => [
      path,
      value instanceof Concealed ? { fingerprint: pulumi.unsecret(fingerprintOf(value)) } : value,
    ]);
    super(
      "kube-foundation:index:SettingsRecord",
      name,
      { settings: Object.fromEntries(entries) },
      { parent },
    );
    this.registerOutputs();
  }
}

/** Makes the stack's one record. It comes last, so that the settings of a run that is refused or fails are not kept. */
export function recordSettings(name: string, parent: pulumi.Resource): void {
  const declared = declaredSettings();
  if (declared.isRecorded) return;
  declared.isRecorded = true;
  const key = new RandomPassword(`${name}-fingerprints`, { length: 32 }, { parent }).result;
  void programEnded().then(() => new SettingsRecord(name, key, parent));
}
