import type * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { asOutput, refuse } from "../../runtime/arguments";
import type { FleetMachine } from "./fleet-addresses";

/** Resolves once every declared resource is done. The SDK has this function, but leaves it out of its types. */
const { waitForRPCs } = pulumi.runtime as unknown as { waitForRPCs: () => Promise<void> };

/** Fails the `up` over a server in ERROR or without its port. The provider reports no change for such a server. */
export function requireHealthy(
  { name, port, adoption }: FleetMachine,
  server: openstack.compute.Instance,
): void {
  const found = { name, portId: port.id, networks: server.networks };
  server.powerState.apply((state) =>
    asOutput(found).apply(({ name, portId, networks }) => {
      const fault =
        state === "error"
          ? `is in ERROR. Run \`npx kube-foundation recover ${pulumi.getStack()}\`, which prints the way out`
          : // An import does not tell a server's ports.
            !adoption &&
            !networks?.some((network) => network.port === portId) &&
            `has lost its port. Attach it with \`openstack server add port ${name} ${portId}\``;
      if (fault) failAtEnd(`${name} ${fault}. To rebuild it, raise its generation.`, server);
    }),
  );
}

/**
 * Fails the run only after all creates and updates, so that one broken server does not keep it from mending another.
 * The failure can't also wait for the deletions, as Pulumi starts those only once the program has succeeded.
 */
function failAtEnd(message: string, server: pulumi.Resource): void {
  const text = `${message} Until then \`pulumi up\` fails and deletes nothing, so a rule that you remove stays open.`;
  if (pulumi.runtime.isDryRun()) void pulumi.log.warn(text, server);
  else void waitForRPCs().then(() => refuse(text));
}
