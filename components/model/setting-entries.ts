// Settings as a flat map by path, which the state keeps so that the summary of a preview can say what changes.

/** A value that the state must not show. */
export class Concealed {
  constructor(readonly value: unknown) {}
}

/** A setting's value in words. A list's items are compared one by one. */
export type ShownValue = string | string[];

export type SettingEntries = Record<string, ShownValue | Concealed>;

/** What the state holds of a setting. A fingerprint tells only whether a concealed value has changed. */
export type RecordedValue = ShownValue | { fingerprint: string };

/** How a route is named in a path and in the summary. */
export function routeName({ host, path, tls }: { host: string; path: string; tls?: string }): string {
  return tls === "passthrough" ? host : host + path;
}
