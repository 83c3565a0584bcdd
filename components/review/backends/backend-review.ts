import type { Drawing } from "../drawing";
import type { Finding } from "../finding";
import type { Grant } from "../access/grants";
import type { Ranges } from "../access/ranges";
import type { Change, Preview } from "../preview";
import type { Component, Resource, Stack } from "../stack";
import type { Phrase } from "../words";

/**
 * How the summary reads one backend's resources, beyond the lists in kinds.ts. A program may use several backends,
 * so every backend is asked about every resource, and ignores those that are not its own.
 */
export interface BackendReview {
  /** Who can reach what through the backend's firewalls and balancers. */
  grantsOf(stack: Stack, ranges: Ranges): Grant[];
  /** The keys of the targets that get a public address. */
  newlyPublic?(preview: Preview): string[];
  /** A machine's size, in words. `recorded` gives a setting of the machine's group. */
  sizeOf(machine: Resource, recorded: (key: string) => string | undefined): Phrase | undefined;
  /** Whether a machine was built from another image than a new one would get. Nothing, if that is not known. */
  hasOldImage(machine: Resource, stack: Stack): boolean | undefined;
  /** What was added by hand to the backend's resources, and stays there after an `up`. */
  additions?(found: Stack): Phrase[];
  /** Access that a change opens without changing a firewall rule. */
  otherOpenings?(preview: Preview): Phrase[];
  /** Risks that come from the backend's own settings. */
  findings?(preview: Preview): Iterable<Finding>;
  /** The machines or disks that the changed resource belongs to. If one of them is lost, only that loss is reported. */
  ownersOf?(change: Change, before: Stack): Resource[];
  /** Whether the change of another resource stands for this one in the summary. */
  isReportedElsewhere?(change: Change): boolean;
  /** Whether a machine's boot disk outlives the machine. */
  keepsBootDisk?(machine: Resource): boolean;
  /** Draws the addresses and balancers in front of a component's groups, and returns the key of the last box. */
  drawFront(drawing: Drawing, component: Component, stack: Stack): string | undefined;
}
