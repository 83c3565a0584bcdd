// A node group's data disks, and where its nodes mount them.
import type { z } from "zod";
import { field, integer, label, Refusal, text } from "../validation/fields";
import { ifKnown, input, isOutput, plain } from "../validation/inputs";
import type { Problem } from "../validation/problems";
import { named, section } from "../validation/shapes";

export const diskSize = input(integer(1, 65_536));
export const volumeType = input(text("a volume type, from `openstack volume type list`"));

export const diskShape = { sizeGiB: diskSize, type: volumeType.optional() };

/** A rebuilt machine would find an earlier machine's system, accounts or first-boot records in these folders. */
const OF_THE_SYSTEM =
  /^\/((s?bin|boot|dev|etc|lib(64)?|proc|root|run|sys|usr|var\/lib\/(cloud|kube-foundation)|home\/kube-foundation)(\/|$)|(home|var|var\/lib)?$)/;

const mount = field(
  "write a full path of letters, digits and - _ . +, such as /var/lib/data",
  (given) => {
    const segments = given.split("/").filter(Boolean);
    const isValid = (segment: string) => /^[\w.+-]+$/.test(segment) && !/^\.\.?$/.test(segment);
    if (!given.startsWith("/") || !segments.every(isValid)) return undefined;
    const path = `/${segments.join("/")}`;
    return OF_THE_SYSTEM.test(path)
      ? new Refusal("a disk there would hide the machine's own files; choose a folder such as /var/lib/data")
      : path;
  },
  { longest: 200 },
);

export const dataDisks = plain(
  named(label, input(section({ ...diskShape, mount: input(mount).optional() })), 20),
  "it names the disks' resources",
);

export type DataDisks = z.output<typeof dataDisks>;

/** The names of the disks that are known to have a `mount`. */
export const mountedDisks = (all: DataDisks) => Object.keys(all).filter((name) => ifKnown(all[name])?.mount);

/** Whether any disk has a `mount`, or is an Output that may bring one. */
export const mayMount = (all: DataDisks) => mountedDisks(all).length > 0 || Object.values(all).some(isOutput);

/** Paths start at the disks' names. */
export function* mountProblems(all: DataDisks): Iterable<Problem> {
  const owners = new Map<string, string>();
  for (const [name, disk] of Object.entries(all)) {
    const path = ifKnown(ifKnown(disk)?.mount);
    if (!path) continue;
    const rival = owners.get(path);
    if (rival)
      yield { path: [name, "mount"], fix: `the disk ${rival} is mounted there too; choose another path` };
    owners.set(path, name);
  }
}
