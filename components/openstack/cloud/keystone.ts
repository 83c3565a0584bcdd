// The calls to Keystone that the provider has no look-up for.
import type { CloudAccess } from "../../model/cloud-config";
import { REQUEST_MS } from "./requests";

const tokensUrl = (authUrl: string) => authUrl.replace(/(\/v3)?\/?$/, "/v3/auth/tokens");

export type Credential = Pick<CloudAccess, "authUrl" | "credentialId" | "credentialSecret">;

export async function tokenFor({
  authUrl,
  credentialId: id,
  credentialSecret: secret,
}: Credential): Promise<string> {
  const identity = { methods: ["application_credential"], application_credential: { id, secret } };
  const response = await fetch(tokensUrl(authUrl), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ auth: { identity } }),
    signal: AbortSignal.timeout(REQUEST_MS),
  });
  if (!response.ok) throw new Error(`Keystone answers the credential with status ${response.status}`);
  return `${response.headers.get("X-Subject-Token")}`;
}

/** Whether the token comes from an application credential that may neither make nor delete another. */
export async function isRestricted(authUrl: string, token: string): Promise<boolean> {
  const headers = { "X-Auth-Token": token, "X-Subject-Token": token };
  const response = await fetch(`${tokensUrl(authUrl)}?nocatalog`, {
    headers,
    signal: AbortSignal.timeout(REQUEST_MS),
  });
  const answer = (await response.json()) as { token?: { application_credential?: { restricted: boolean } } };
  return answer.token?.application_credential?.restricted === true;
}
