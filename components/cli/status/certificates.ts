// When the certificates of the ingress and of `install` end.
import { runAsRoot } from "../../kubeadm/access/shell";
import { PKI } from "../../kubeadm/scripts/script";
import { certificatesIn } from "../../model/pem";
import type { Stack } from "../../review/stack";
import type { Connection } from "../../runtime/ssh";
import { accessesOf } from "./kubernetes";
import { type Item, orUnknown, type Probe } from "./part";

const DAY = 86_400_000;
const ATTENTION_DAYS = 30;

function ending(name: string, ends: Date): Item {
  const day = ends.toISOString().slice(0, 10);
  const daysLeft = (+ends - Date.now()) / DAY;
  const health = daysLeft < 0 ? "unhealthy" : daysLeft < ATTENTION_DAYS ? "attention" : "healthy";
  return {
    name,
    health,
    state: `${daysLeft < 0 ? "ended" : "ends"} on ${day}`,
    facts: { ends: ends.toISOString() },
  };
}

const leafOf = (name: string, pem: string) =>
  certificatesIn(pem)
    .slice(0, 1)
    .map(({ validTo }) => ending(name, new Date(validTo)));

function inState(stack: Stack): Item[] {
  const issued = stack.all("tls.SelfSignedCert", "tls.LocallySignedCert");
  const files = Object.entries((stack.all("Push")[0]?.inputs.files ?? {}) as Record<string, string>);
  const pushed = files.flatMap(([path, pem]) => {
    // The generated ones, whose names are a tilde and a hash, are among those that the stack has issued.
    const name = /certificates\/(?:~-\d+-)?([^~].*)\.pem$/.exec(path)?.[1];
    return name ? leafOf(`ingress.certificates.${name}`, pem) : [];
  });
  // Without pushes, only the record of the settings has the dates.
  const recorded = Object.entries(files.length > 0 ? {} : (stack.settings ?? {})).flatMap(([path, value]) => {
    const day = path.startsWith("ingress.certificates.") && /^valid until ([\d-]+)/.exec(`${value}`)?.[1];
    return day ? [ending(path, new Date(day))] : [];
  });
  return [
    ...issued.flatMap(({ name, outputs }) => leafOf(name, `${outputs.certPem}`)),
    ...pushed,
    ...recorded,
  ];
}

/** Prints each certificate after a line with its file's name, and no key. */
const PRINT_CERTIFICATES = `shopt -s nullglob
for file in ${PKI}/*.crt ${PKI}/etcd/*.crt; do
  echo "== \${file#${PKI}/}"
  sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$file"
done
for file in /etc/kubernetes/*.conf; do
  echo "== \${file##*/}"
  sed -n 's/^ *client-certificate-data: //p' "$file" | base64 -d
done`;

async function onControlPlane(machine: Connection, seconds: number): Promise<Item[]> {
  const outcome = await runAsRoot(machine, [PRINT_CERTIFICATES], seconds);
  if (!outcome.ok) throw new Error(outcome.reason);
  const items = outcome.printed
    .split(/^== /m)
    .flatMap((text) => leafOf(`${text.split("\n")[0]} on ${machine.host.name}`, text));
  if (items.length === 0) throw new Error(`${PKI} holds no certificate`);
  return items;
}

export function certificateProbes(stack: Stack, seconds: number): Probe[] {
  const known = inState(stack);
  const machines = accessesOf(stack).flatMap(({ controlPlanes, privateKey }) =>
    controlPlanes.map((host) => ({ host, privateKey })),
  );
  const look = async () => {
    const lists = machines.map((machine) => orUnknown(machine.host.name, onControlPlane(machine, seconds)));
    const items = [...known, ...(await Promise.all(lists)).flat()];
    const dated = items.filter(({ facts }) => facts);
    const [first] = dated.sort((one, other) => `${one.facts?.ends}`.localeCompare(`${other.facts?.ends}`));
    return {
      summary: first ? `the first of ${dated.length}, ${first.name}, ${first.state as string}` : "",
      items,
    };
  };
  return known.length + machines.length > 0 ? [{ name: "Certificates", look }] : [];
}
