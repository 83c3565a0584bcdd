// Reads the events of `pulumi up --json` from the standard input, and prints a line for each step of the work.
const { createInterface } = require("node:readline");
const { stripVTControlCharacters } = require("node:util");

/** By the last part of a resource's type. */
const STEPS = {
  LibvirtImage: "Copying the image to libvirt",
  LibvirtNetwork: "Setting up the network",
  Network: "Setting up the network",
  LibvirtDisk: "Making the disks",
  Volume: "Making the disks",
  LibvirtDomain: "Starting the machines",
  Domain: "Starting the machines",
  LibvirtBoot: "Waiting for the machines to boot, which takes minutes without KVM",
  AuthorizedKeys: "Bringing the SSH keys up to date",
  Push: "Configuring HAProxy",
  KubeadmInit: "Starting Kubernetes",
  KubeadmJoin: "Joining the nodes",
  KubeadmManifests: "Applying the manifests",
  KubeadmReady: "Waiting for the nodes to be Ready",
};

const REMOVALS = {
  KubeadmMember: "Draining the nodes that leave",
  LibvirtDomain: "Deleting machines",
  Domain: "Deleting machines",
};

const started = Date.now();
const said = new Set();

function sayOnce(line, prefix = "") {
  if (!said.has(line)) console.error(prefix + line);
  said.add(line);
}

function elapsed() {
  const seconds = Math.round((Date.now() - started) / 1000);
  return `    [${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}] `;
}

function show({ resourcePreEvent, diagnosticEvent, summaryEvent }) {
  if (resourcePreEvent) {
    const { op, type } = resourcePreEvent.metadata;
    const steps = op.startsWith("delete") ? REMOVALS : /^(create|update)/.test(op) ? STEPS : {};
    const step = steps[type.split(":").at(-1)];
    if (step) sayOnce(step, elapsed());
  }
  if (diagnosticEvent) {
    const { severity, urn = "", message } = diagnosticEvent;
    const text = stripVTControlCharacters(message)
      .replaceAll(/<\{%.*?%\}>/g, "")
      .trim();
    const matters = ["warning", "error", "info#err"].includes(severity) && !text.includes("from $PATH at");
    const name = urn.includes("pulumi:pulumi:Stack") ? "" : urn.split("::").at(-1);
    if (matters && text) sayOnce([name, text].filter(Boolean).join(": "));
  }
  if (summaryEvent) {
    const changes = Object.entries(summaryEvent.resourceChanges ?? {}).filter(([op]) => op !== "same");
    if (changes.length === 0) sayOnce("No resource has changed", elapsed());
  }
}

createInterface({ input: process.stdin }).on("line", (line) =>
  line.startsWith("{") ? show(JSON.parse(line)) : console.error(line),
);
