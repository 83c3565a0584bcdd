const project = (displayName, folders, options) => ({
  displayName,
  testMatch: folders.map((folder) => `<rootDir>/tests/${folder}/**/*.test.ts`),
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022" } }] },
  moduleNameMapper: { "^kube-foundation(/libvirt)?$": "<rootDir>/components$1" },
  modulePathIgnorePatterns: ["<rootDir>/.local", "<rootDir>/dist"],
  ...options,
});

module.exports = {
  // A limit that only a hang reaches: no test here measures speed.
  testTimeout: 30 * 60_000,
  projects: [
    project("unit", ["unit", "wiring"], { setupFiles: ["<rootDir>/tests/support/seed.ts"] }),
    project("live", ["programs", "stacks"]),
    project("packets", ["packets"]),
    project("drills", ["drills"]),
    project("provider", ["provider"]),
    project("record", ["record"]),
    project("schemas", ["schemas"]),
  ],
};
