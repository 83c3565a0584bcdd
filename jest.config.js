// A test's folder names its feature, and the ending of its file names what the test needs.
const TIERS = ["live", "packets", "drill", "provider", "record", "schemas"];

const project = (displayName, options) => ({
  displayName,
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022" } }] },
  moduleNameMapper: { "^kube-foundation(/libvirt|/stackit)?$": "<rootDir>/components$1" },
  modulePathIgnorePatterns: ["<rootDir>/.local", "<rootDir>/dist"],
  ...options,
});

const tier = (displayName, ending = displayName) =>
  project(displayName, { testMatch: [`<rootDir>/tests/**/*.${ending}.test.ts`] });

module.exports = {
  // A limit that only a hang reaches: no test here measures speed.
  testTimeout: 30 * 60_000,
  projects: [
    project("unit", {
      testMatch: ["<rootDir>/tests/**/*.test.ts"],
      testPathIgnorePatterns: [`\\.(${TIERS.join("|")})\\.test\\.ts$`],
      setupFiles: ["<rootDir>/tests/support/seed.ts", "<rootDir>/tests/support/no-stackit.ts"],
    }),
    tier("live"),
    tier("packets"),
    tier("drills", "drill"),
    tier("provider"),
    tier("record"),
    tier("schemas"),
  ],
};
