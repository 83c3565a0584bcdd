// Small previews in the engine's form, for the cases that the tests on the real engine have no time for.
import { runtime } from "@pulumi/pulumi";
import { summarizeIngress } from "../../components/handoff/summary-inputs";
import { sha256 } from "../../components/model/hash";
import { Concealed } from "../../components/model/setting-entries";
import { review } from "../../components/review";
import { settings } from "../../components/settings/settings";
import { settingEntries } from "../../components/stack/setting-entries";

export const UNKNOWN = runtime.unknownValue;

export const openstack = (module, type) =>
  `openstack:${module}/${type[0].toLowerCase()}${type.slice(1)}:${type}`;
export const dynamic = (kind) => `pulumi-nodejs:dynamic/kube-foundation:${kind}`;

export function state(type, name, inputs = {}, parent = undefined) {
  const custom = !type.startsWith("kube-foundation:");
  const urn = `urn:pulumi:prod::kube-foundation::${type}::${name}`;
  return { urn, type, custom, id: `${name}-id`, parent: parent?.urn, inputs };
}

export const component = (type, name, summary) =>
  state(`kube-foundation:index:${type}`, name, { cluster: "prod", ...summary });

const edited = (old, inputs) => ({ ...old, id: undefined, inputs: { ...old.inputs, ...inputs } });

export const same = (old) => ({ op: "same", urn: old.urn, oldState: old, newState: old });
export const create = (made) => ({ op: "create", urn: made.urn, newState: edited(made) });
export const remove = (old) => ({ op: "delete", urn: old.urn, oldState: old });
export const update = (old, inputs) => ({ ...same(old), op: "update", newState: edited(old, inputs) });
export const replace = (old, inputs) => [
  { ...remove(old), op: "delete-replaced" },
  { ...update(old, inputs), op: "replace" },
  { ...update(old, inputs), op: "create-replacement" },
];

/** A NodeGroup, as the step that keeps it and its servers' states. */
export function nodeGroup(name, role, count, cluster = "prod") {
  const group = component("NodeGroup", `${cluster}-${name}`, { cluster, groups: { [name]: role } });
  const servers = Array.from({ length: count }, (_, i) => {
    const server = `${cluster}-${name}-${i + 1}`;
    return state(openstack("compute", "Instance"), server, { name: server, flavorId: "1" }, group);
  });
  return [same(group), servers, group];
}

/** What a run leaves in the state of a stack file's settings. */
export function record(given, encrypted = []) {
  const entries = Object.entries(settingEntries(settings.parse(given), encrypted)).map(([path, entry]) => [
    path,
    entry instanceof Concealed ? { fingerprint: sha256(JSON.stringify(entry.value)) } : entry,
  ]);
  return state("kube-foundation:index:SettingsRecord", "login", { settings: Object.fromEntries(entries) });
}

/** The steps for the record and for the ingress's component. */
export function changeOfSettings(before, after) {
  const [old, next] = [before, after].map((given) =>
    summarizeIngress("ingress", settings.parse(given).ingress ?? { routes: [] }),
  );
  return [
    update(record(before), record(after).inputs),
    update(component("HaproxyL7Tier", "ingress", old), next),
  ];
}

export function reviewOf(steps, { secrets = [], diagnostics = [] } = {}) {
  return review({ steps: steps.flat(Infinity), diagnostics }, { stack: "prod", secrets });
}

/** The items under a heading. Without a title, those of the verdict. */
export function itemsOf(text, title = "") {
  const blocks = text.trim().split("\n\n");
  const heading = blocks.findIndex((block) => block.startsWith(title ? `### ${title}` : "## "));
  return heading < 0 ? [] : blocks[heading + 1].split("\n").map((line) => line.replace(/^- /, ""));
}
