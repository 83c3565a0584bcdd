// Installs the packages unless they are already those of the lock file.
const { execSync } = require("node:child_process");
const { statSync } = require("node:fs");

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  console.error("Installing the npm packages of package-lock.json");
  execSync("npm ci --no-audit --no-fund", { stdio: "inherit" });
}
