// Pulumi tells a program only which top-level keys have an encrypted value somewhere below. The stack file says where.
import * as pulumi from "@pulumi/pulumi";
import type { Path } from "../validation/problems";
import { leavesOf, likelyEncrypted } from "./secrets";
import type { StackFile } from "./stack-file";

/** The SDK has no typed way to ask whether a key is a secret, and leaves this function out of its types. */
const { isConfigSecret } = pulumi.runtime as unknown as { isConfigSecret: (key: string) => boolean };

const shapeOf = (value: unknown) =>
  leavesOf(value)
    .map(({ path }) => path.join("\n"))
    .sort()
    .join("\0");

/** Where `config`, whose own keys lack the project's prefix, was encrypted. */
export function encryptedPaths(config: Record<string, unknown>, files: StackFile[]): Path[] {
  const keys = Object.keys(config).filter((key) =>
    isConfigSecret(key.includes(":") ? key : `${pulumi.getProject()}:${key}`),
  );

  return keys.flatMap((key) => {
    for (const file of files) {
      const paths = file.encrypted.filter(([first]) => first === key);
      if (paths[0]?.length === 1 || (paths[0] && shapeOf(file.config[key]) === shapeOf(config[key])))
        return paths;
    }
    // The value came from `--config-file` or Pulumi ESC.
    return likelyEncrypted(config, key);
  });
}
