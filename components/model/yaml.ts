import { stringify } from "yaml";

/** In YAML 1.1, which kubeadm and the other installers read, and where a bare `no` is not text. */
export function toYaml(document: object): string {
  return stringify(document, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false });
}
