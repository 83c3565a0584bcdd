// Questions that the provider has no look-up for, put to STACKIT's API through its own client, which has the login.
import { run } from "../../runtime/run";

export interface Place {
  projectId: string;
  region?: string;
}

/** The project and region in a resource's inputs. */
export const placeOf = ({ projectId, region }: Record<string, unknown>): Place => ({
  projectId: `${projectId}`,
  region: `${region}`,
});

export const iaasUrl = ({ projectId, region }: Place, path: string) =>
  `https://iaas.api.stackit.cloud/v2/projects/${projectId}/regions/${region}/${path}`;

export const balancerUrl = ({ projectId, region }: Place, path: string) =>
  `https://load-balancer.api.stackit.cloud/v2/projects/${projectId}/regions/${region}/${path}`;

export const dnsUrl = ({ projectId }: Place, path: string) =>
  `https://dns.api.stackit.cloud/v1/projects/${projectId}/${path}`;

/** The client's arguments for one call. */
export const callOf = (method: string, url: string) => ["curl", "--fail", "--request", method, url];

export async function callApi<Answer>(method: string, url: string, timeoutSeconds?: number): Promise<Answer> {
  const { status, stdout, stderr } = await run("stackit", callOf(method, url), { timeoutSeconds });
  if (status !== 0)
    throw new Error(`${method} ${url} failed: ${(stderr + stdout).trim() || "the client did not answer"}`);
  return JSON.parse(stdout.trim() || "{}") as Answer;
}

/** Every page of a list of zones or record sets, without those that are deleted. */
export async function listInDns<Row>(url: string, key: "zones" | "rrSets"): Promise<Row[]> {
  const rows: Row[] = [];
  for (let page = 1, last = 1; page <= last; page++) {
    const query = new URLSearchParams({ page: `${page}`, "state[neq]": "DELETE_SUCCEEDED" });
    const answer = await callApi<Record<typeof key, Row[]> & { totalPages: number }>(
      "GET",
      `${url}?${query}`,
    );
    rows.push(...answer[key]);
    last = answer.totalPages;
  }
  return rows;
}

export interface BalancerRow {
  name: string;
  status: string;
  errors?: { type?: string; description?: string }[];
}

export async function listBalancers(place: Place, timeoutSeconds?: number): Promise<BalancerRow[]> {
  const rows: BalancerRow[] = [];
  for (let query: string | undefined = ""; query !== undefined;) {
    const url: string = balancerUrl(place, `load-balancers${query}`);
    const { loadBalancers = [], nextPageId } = await callApi<{
      loadBalancers?: BalancerRow[];
      nextPageId?: string;
    }>("GET", url, timeoutSeconds);
    rows.push(...loadBalancers);
    query = nextPageId ? `?pageId=${nextPageId}` : undefined;
  }
  return rows;
}
