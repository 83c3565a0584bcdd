// Logins for people other than the administrator. Each is a service account, because Kubernetes can revoke a token, and
// can't revoke a client certificate.
import { shellWord } from "../../model/shell";
import { type ClusterAccess, ClusterApi } from "./cluster-api";

const NAMESPACE = "kube-foundation-people";
const bindingOf = (person: string) => `${NAMESPACE}:${person}`;

export interface Grant {
  /** A DNS label. */
  person: string;
  /** The name of a ClusterRole. */
  role: string;
  days: number;
}

/** Gives a token and its end. The person's earlier tokens stay valid, and have the new role. */
export async function grantAccess(access: ClusterAccess, { person, role, days }: Grant) {
  const api = new ClusterApi({ ...access, timeoutSeconds: 0 }, `${person} gets no login`);
  const roles = await api.run("list the roles", "kubectl get clusterroles --output name");
  if (!roles.split("\n").some((line) => line.endsWith(`/${role}`)))
    throw new Error(
      `The cluster has no ClusterRole "${role}": choose one from \`kubectl get clusterroles\`.`,
    );

  const ensure = (object: string) =>
    `kubectl create ${object} --dry-run=client --output yaml | kubectl apply --filename - >&2`;
  // A binding's role can't change, so the binding is made anew.
  const token = await api.run(
    "make a token",
    `${ensure(`namespace ${NAMESPACE}`)}
${ensure(`serviceaccount ${person} --namespace ${NAMESPACE}`)}
kubectl delete clusterrolebinding ${bindingOf(person)} --ignore-not-found >&2
kubectl create clusterrolebinding ${bindingOf(person)} --clusterrole ${shellWord(role)} --serviceaccount ${NAMESPACE}:${person} >&2
kubectl create token ${person} --namespace ${NAMESPACE} --duration ${days * 24}h`,
  );
  // The API server may have a limit of its own for a token's life.
  const { exp } = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()) as {
    exp: number;
  };
  return { token, ends: new Date(exp * 1000) };
}

/** Makes all of a person's tokens worthless. */
export async function revokeAccess(access: ClusterAccess, person: string): Promise<void> {
  const deleted = await new ClusterApi({ ...access, timeoutSeconds: 0 }, `${person} keeps the login`).run(
    "delete it",
    `kubectl delete clusterrolebinding ${bindingOf(person)} --ignore-not-found
kubectl delete serviceaccount ${person} --namespace ${NAMESPACE} --ignore-not-found`,
  );
  if (!deleted)
    throw new Error(
      `${person} has no login. \`kubectl get serviceaccounts --namespace ${NAMESPACE}\` lists those who have.`,
    );
}
