// Which configuration a balancer boots with, and when a newer one may rebuild it.

export interface BootWish {
  /** A change rebuilds the machine, whatever else holds. */
  generation: string;
  /** The revision that a machine built now would boot with. */
  wanted: string;
  /**
   * Given only where a new revision rebuilds the machine. It differs from the last run's whenever another
   * balancer is built, restarted or deleted in this one.
   */
  surroundings?: string;
}

export interface BootState extends BootWish {
  /** The revision that the machine has from its first boot, unless pushes have overwritten it. */
  revision: string;
  /** How often a new revision has rebuilt it. */
  rebuilds: number;
}

const PUSHED = "pushed";

export function nextBoot(last: BootState | undefined, wish: BootWish): BootState {
  if (!last) return { ...wish, revision: wish.wanted, rebuilds: 0 };
  const { revision, rebuilds } = last;
  if (last.generation !== wish.generation) return { ...wish, revision: wish.wanted, rebuilds };

  if (revision === wish.wanted) return { ...wish, revision, rebuilds };
  if (wish.surroundings === undefined) return { ...wish, revision: PUSHED, rebuilds };
  return wish.surroundings === last.surroundings
    ? { ...wish, revision: wish.wanted, rebuilds: rebuilds + 1 }
    : { ...wish, revision, rebuilds };
}
