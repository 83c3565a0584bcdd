// Who can reach what in a stack: its firewall rules, listeners and routes, in one form.
import { type Phrase, say } from "../words";

/** A sender or a target. Two parties with the same `key` are the same. */
export interface Party {
  key: string;
  phrase: Phrase;
}

export interface GrantTarget extends Party {
  /** The groups of machines that make up the target. Other targets may have some of them too. Default: itself. */
  parts?: Party[];
  /** The key of the balancer that the target is reached through. */
  through?: string;
}

export interface GrantSender extends Party {
  /** The sender's range. For machines, a range that they are all in. */
  cidr?: string;
  /** Whether the sender is some machines, and not every address of `cidr`. */
  isMachines?: boolean;
  /** Whether the sender is a part of the cluster. */
  inside?: boolean;
  /** Whether the sender's range is a secret, or not known yet. */
  hidden?: boolean;
}

export interface GrantTraffic {
  /** Absent if every protocol is admitted. */
  protocol?: string;
  /** Absent if every port is admitted. */
  ports?: { first: number; last: number };
}

export interface Grant {
  from: GrantSender;
  to: GrantTarget;
  /** Absent for a route. */
  traffic?: GrantTraffic;
  /** The URN of the rule or listener. */
  source?: string;
}

export const HIDDEN: GrantSender = {
  key: "hidden",
  hidden: true,
  phrase: say`An address that is secret or not known yet`,
};

export const tcpPort = (port: number): GrantTraffic => ({
  protocol: "tcp",
  ports: { first: port, last: port },
});
