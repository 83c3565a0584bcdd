// How a Pulumi program ends. Pulumi deletes whatever a program that has ended well did not declare.
import * as pulumi from "@pulumi/pulumi";

/** False for an inline program of the Automation API, and under mocks. */
const hasOwnProcess = () => Boolean(process.env.PULUMI_NODEJS_MONITOR);

/** Gives a function that makes its value once for each stack. */
export function perStack<T>(make: () => T): () => T {
  const values = new WeakMap<object, T>();
  return () => {
    const stack = pulumi.runtime.getStackResource() ?? values;
    if (!values.has(stack)) values.set(stack, make());
    return values.get(stack) as T;
  };
}

/** Resolves once the program's function has returned, and what it returned has arrived. Never, if it has failed. */
const programReturned = perStack(() => {
  // `getData` is protected.
  const stack = pulumi.runtime.getStackResource() as { getData(): Promise<unknown> } | undefined;
  return new Promise<void>((resolve) =>
    Promise.resolve(stack?.getData()).then(
      () => resolve(),
      () => undefined,
    ),
  );
});

/**
 * Resolves once the program can declare nothing more by itself. In its own process Pulumi lets libraries finish what
 * they start in the first `beforeExit`, and deletes only after that.
 */
export const programIdle = perStack(() =>
  hasOwnProcess()
    ? new Promise<void>((resolve) => process.once("beforeExit", () => resolve()))
    : programReturned(),
);

/** Unlike `programIdle`, this does not resolve while the program's function still awaits something. */
export const programEnded = () => Promise.all([programIdle(), programReturned()]);

/**
 * Fails the run even if the error reaches nothing that the program returns. For an inline program Pulumi's SDK tells
 * the engine that all is well, and only then looks for errors, by which time the engine has begun to delete.
 */
export function keepFromEndingWell(error: Error): void {
  const monitor = hasOwnProcess() ? undefined : pulumi.runtime.getMonitor();
  const signalAndWaitForShutdown = (_request: unknown, answer: (error: Error) => void) => answer(error);
  if (monitor) Object.assign(monitor, { signalAndWaitForShutdown });
}

const DEADLOCK =
  "The cluster's resources wait for one another, so none of them was changed or deleted. Do not name one component " +
  "of a cluster in the `dependsOn` of another: the components order themselves.";

const unregistered = perStack(() => {
  const resources = new Set<pulumi.Resource>();
  const requireNone = () => {
    if (resources.size > 0 && !pulumi.log.hasErrors()) throw new pulumi.RunError(DEADLOCK);
  };
  if (hasOwnProcess()) process.once("beforeExit", () => process.once("beforeExit", requireNone));
  return resources;
});

/** Fails a program that ends while this resource still waits. Pulumi would take the resource for removed, and delete it. */
export function requireRegistration(resource: pulumi.Resource): void {
  const waiting = unregistered().add(resource);
  const settle = () => waiting.delete(resource);
  // Unlike `apply`, the untyped `promise` also tells of a failure, which Pulumi reports by itself.
  (resource.urn as unknown as { promise(): Promise<string> }).promise().then(settle, settle);
}
