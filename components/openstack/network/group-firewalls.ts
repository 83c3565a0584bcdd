import { noSuchGroup } from "../../model/group-rules";
import { refuse } from "../../runtime/arguments";
import type { Declarations } from "../../runtime/declarations";
import type { Firewall } from "./firewall";

/** The node groups' security groups, by the groups' names. A rule may name a group that the program declares later. */
export class GroupFirewalls {
  private readonly declared = new Map<string, Firewall>();
  private readonly waiting = new Map<string, ((firewall: Firewall) => void)[]>();

  constructor(declarations: Declarations) {
    void declarations.whenComplete(() => this.requireAll());
  }

  add(group: string, firewall: Firewall): void {
    this.declared.set(group, firewall);
    for (const use of this.waiting.get(group) ?? []) use(firewall);
    this.waiting.delete(group);
  }

  whenDeclared(group: string, use: (firewall: Firewall) => void): void {
    const firewall = this.declared.get(group);
    if (firewall) use(firewall);
    else this.waiting.set(group, [...(this.waiting.get(group) ?? []), use]);
  }

  /** Stops the program if a rule names a group that has not been declared. */
  requireAll(): void {
    for (const group of this.waiting.keys())
      refuse(`A group's rules admit "${group}", but ${noSuchGroup(group, [...this.declared.keys()])}`);
  }
}
