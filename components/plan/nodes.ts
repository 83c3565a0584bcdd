export function nodeName(clusterName: string, group: string, number: number): string {
  return `${clusterName}-${group}-${number}`;
}

/** What replaces a node when it changes. Both numbers are always there, as an absent trigger never fires. */
export function generationOf(
  group: { generation: number; nodeGenerations: Record<string, number> },
  number: number,
): string {
  return `${group.generation}.${group.nodeGenerations[number] ?? 1}`;
}

/** Follows from the node's number alone, so that removing a node moves no other. */
export function zoneOf(zones: string[], number: number): string | undefined {
  return zones[(number - 1) % zones.length];
}
