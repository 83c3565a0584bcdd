// What one part of a change costs.
import type { Phrase } from "./words";

/** From best to worst. */
export const RISK_LEVELS = ["safe", "disruptive", "destructive"] as const;
export type RiskLevel = (typeof RISK_LEVELS)[number];

export interface Finding {
  level: RiskLevel;
  phrase: Phrase;
}

export const finding = (level: RiskLevel, phrase: Phrase): Finding => ({ level, phrase });

/** A finding about one resource. Those with the same phrase share a line, which lists their names. */
export type Cost = Finding & { name: string };
