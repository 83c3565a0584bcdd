import * as pulumi from "@pulumi/pulumi";
import { apiNames, domainOf } from "../plan/dns";
import { type Settings, settings, settingsProblems } from "../spec/settings";
import { structured } from "../spec/shapes";
import { checked } from "./arguments";
import { Guard } from "./guard";

/**
 * Reads the current stack's settings and checks them as a whole. Any problem stops the program.
 * Call it once: it also registers the guard that keeps the stack on its backend.
 */
export function readSettings(): Settings {
  const prefix = `${pulumi.getProject()}:`;
  const given = Object.entries(pulumi.runtime.allConfig())
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, text]) => [key.slice(prefix.length), structured(text)]);
  const all = { clusterName: pulumi.getStack(), ...Object.fromEntries(given) };
  const result = checked(`The settings of stack "${pulumi.getStack()}"`, settings, all, settingsProblems);
  const wayOut = "every machine would be deleted. Set it back, and make a new stack for the other backend";
  new Guard("backend", { fixed: { backend: { value: result.backend, wayOut } } }, {});
  return withConfigServer(result);
}

function withConfigServer(settings: Settings): Settings {
  const { openshift, dns } = settings;
  if (!openshift || !dns) return settings;
  return { ...settings, openshift: { configServer: apiNames(domainOf(dns)).privateName, ...openshift } };
}
