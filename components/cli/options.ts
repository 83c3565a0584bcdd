/** The options of all commands, as `parseArgs` takes them. */
export const OPTIONS = {
  "fail-on": { type: "string", multiple: true },
  "own-key": { type: "string", multiple: true },
  pulumi: { type: "string" },
  json: { type: "boolean" },
  timeout: { type: "string" },
  cluster: { type: "string" },
  yes: { type: "boolean" },
  role: { type: "string" },
  days: { type: "string" },
  revoke: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;
