import * as pulumi from "@pulumi/pulumi";
import { resolve } from "node:path";
import { apiNames, domainOf } from "../dns/records";
import { checkStack } from "./check-stack";
import { concealed } from "./secrets";
import type { Settings } from "../settings/checked-settings";
import { asPublished, settings } from "../settings/settings";
import { structured } from "../validation/shapes";
import { readProject, readStackFile, type StackFile, withoutPrefix } from "./stack-file";
import { Unreadable } from "./pulumi-yaml";
import { settingsWarnings } from "./warnings";
import { checked, refusing } from "../runtime/arguments";
import { encryptedPaths } from "./encrypted-settings";
import { Guard } from "../runtime/guard";
import { declareStackSettings } from "../runtime/declared-settings";
import { settingEntries } from "./setting-entries";
import { withoutOwnKeys } from "./own-keys";

/** How `readSettings` tells a stack's settings from those of your own program. */
export interface ReadSettingsOptions {
  /**
   * The top-level keys that your program reads by itself, with `pulumi.Config`. Any other unknown key is refused as
   * a misspelling. Default: none.
   */
  ownKeys?: string[];
}

/**
 * Reads the current stack's settings and checks them as a whole. Any problem stops the program.
 * What was set with `--secret` stays encrypted in the state of this package's components.
 * Call it once: it also registers the guard that keeps the stack on its backend.
 */
export function readSettings({ ownKeys = [] }: ReadSettingsOptions = {}): Settings {
  const subject = `The settings of stack "${pulumi.getStack()}"`;
  const entries = Object.entries(withoutPrefix(pulumi.runtime.allConfig(), pulumi.getProject()));
  const all = Object.fromEntries(entries.map(([key, text]) => [key, structured(`${text}`)]));
  const config = refusing(() => withoutOwnKeys(all, ownKeys));
  const files = stackFiles();
  const given = {
    project: pulumi.getProject(),
    stack: pulumi.getStack(),
    config,
    encrypted: encryptedPaths(config, files),
    fileProblems: files[0]?.problems.filter(({ path }) => !ownKeys.includes(`${path[0]}`)),
  };
  // The values are checked while they are plain, as an Output can't be held against other settings.
  const plain = refusing(() => checkStack(subject, given));
  for (const warning of plain ? settingsWarnings(plain) : []) void pulumi.log.warn(warning);
  const result =
    plain && given.encrypted.length === 0
      ? plain
      : checked(subject, settings, concealed(given, pulumi.secret));
  const remedy = "every machine would be deleted. Set it back, and make a new stack for the other backend";
  new Guard("backend", { fixed: { backend: { value: result.backend, wayOut: remedy } } }, {});
  const published = withConfigServer(asPublished(result));
  declareStackSettings(published, settingEntries(result, given.encrypted));
  return published;
}

/** The files that this stack's settings may have come from. An older language host does not tell the root. */
function stackFiles(): StackFile[] {
  const roots = new Set([pulumi.getRootDirectory(), process.env.PWD ?? ".", process.cwd()]);
  return [...roots].flatMap((root) =>
    ["yaml", "yml"].flatMap((ending) => {
      try {
        const project = readProject(root);
        return readStackFile(resolve(root, project.folder, `Pulumi.${pulumi.getStack()}.${ending}`), project);
      } catch (error) {
        if (error instanceof Unreadable) return [];
        throw error;
      }
    }),
  );
}

function withConfigServer(settings: Settings): Settings {
  const { openshift, dns } = settings;
  if (!openshift || !dns) return settings;
  return { ...settings, openshift: { configServer: apiNames(domainOf(dns)).privateName, ...openshift } };
}
