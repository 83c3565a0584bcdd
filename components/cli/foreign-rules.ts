// Asks each cloud for the rules of the stack's security groups, which no provider can list.
import type { BackendName } from "../model/backends";
import { Ranges } from "../review/access/ranges";
import { type Dialect, foreignRules, type ListedRule } from "../review/access/security-groups";
import { OPENSTACK } from "../review/backends/openstack-grants";
import { STACKIT } from "../review/backends/stackit";
import type { CloudFindings } from "../review/drift";
import type { Resource, Stack } from "../review/stack";
import { say } from "../review/words";
import { callApi, iaasUrl, placeOf } from "../stackit/cloud/client";
import { askCloud } from "./openstack-client";
import { groupBy } from "../model/group-by";

interface RuleSource {
  dialect: Dialect;
  /** Lists the rules of `groups`, which are all in one project. */
  list(groups: [Resource, ...Resource[]], stack: Stack, seconds: number): Promise<ListedRule[]>;
}

const SOURCES: Record<BackendName, RuleSource | undefined> = {
  openstack: {
    dialect: OPENSTACK,
    async list(groups, stack, seconds) {
      const words = ["security", "group", "rule", "list", "--format=json"];
      const rows = await askCloud<Record<string, string | null>[]>(stack, groups[0], words, seconds);
      // A group that keeps Neutron's default rules is a program's own, and has rules that no resource stands for.
      const closed = new Set(groups.filter(({ inputs }) => inputs.deleteDefaultRules).map(({ id }) => id));
      return rows
        .filter((row) => closed.has(`${row["Security Group"]}`))
        .map((row) => {
          const [first, last = first] = `${row["Port Range"] ?? ""}`.split(":");
          return {
            ...{
              id: `${row.ID}`,
              groupId: `${row["Security Group"]}`,
              direction: row.Direction,
              etherType: row.Ethertype,
            },
            ...{ protocol: row["IP Protocol"], first, last, range: row["IP Range"] },
            remoteGroupId: row["Remote Security Group"] ?? row["Remote Address Group"],
            removal: `openstack security group rule delete ${row.ID}`,
          };
        });
    },
  },
  libvirt: undefined,
  stackit: {
    dialect: STACKIT,
    async list([{ inputs }], _stack, seconds) {
      type Group = Record<"items", { id: string; rules?: Record<string, string>[] }[]>;
      const { items } = await callApi<Group>("GET", iaasUrl(placeOf(inputs), "security-groups"), seconds);
      // Every group on STACKIT has rules of its own that let everything out.
      return items.flatMap(({ id: groupId, rules = [] }) =>
        rules
          .filter(({ direction }) => direction === "ingress")
          .map(({ id = "", remoteSecurityGroupId, ethertype, ...rule }) => ({
            ...STACKIT.read({ ...rule, etherType: ethertype }),
            ...{ id, groupId, remoteGroupId: remoteSecurityGroupId },
            removal: `stackit security-group rule delete ${id} --security-group-id ${groupId} --project-id ${inputs.projectId}`,
          })),
      );
    },
  },
};

export async function findForeignRules(found: Stack, seconds: number): Promise<CloudFindings> {
  const lines = Object.values(SOURCES).flatMap((source) => {
    const byProject = groupBy(
      source ? found.all(source.dialect.group) : [],
      ({ provider, inputs }) => `${provider} ${inputs.projectId}`,
    );
    return [...byProject.values()].map(async (groups) =>
      source
        ? foreignRules(
            found,
            new Ranges(found),
            source.dialect,
            await source.list(groups as [Resource], found, seconds),
          )
        : [],
    );
  });
  try {
    return { found: (await Promise.all(lines)).flat(), unchecked: [] };
  } catch (error) {
    const why = (error as Error).message;
    return {
      found: [],
      unchecked: [say`Not checked: firewall rules that were added by hand. The client says ${why}.`],
    };
  }
}
