const js = require("@eslint/js");
const globals = require("globals");
const typescript = require("typescript-eslint");

const forbidImports = (folders, regex, message) => ({
  files: folders.map((folder) => `components/${folder}/**`),
  rules: { "no-restricted-imports": ["error", { patterns: [{ regex, message }] }] },
});

module.exports = typescript.config(
  { ignores: ["dist", ".local"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.strict, typescript.configs.stylistic],
    rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] },
  },
  forbidImports(
    ["spec", "plan", "render", "handoff", "review", "recovery"],
    "^@pulumi/|^(\\.\\./)+(core|remote|openstack|libvirt)(/|$)",
    "spec, plan, render, handoff, review and recovery are functions of plain data.",
  ),
  forbidImports(
    ["libvirt"],
    "^@pulumi/openstack|^(\\.\\./)+openstack(/|$)",
    "The backends never import each other.",
  ),
  forbidImports(["openstack"], "^(\\.\\./)+libvirt(/|$)", "The backends never import each other."),
  forbidImports(
    ["core", "remote"],
    "^@pulumi/openstack|^(\\.\\./)+(openstack|libvirt)(/|$)",
    "What both backends share imports neither.",
  ),
);
