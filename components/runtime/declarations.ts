// A program may `await` between components, so no component can know what else will be declared. These are the two
// moments that it can wait for. Neither depends on how long anything takes.
import * as pulumi from "@pulumi/pulumi";

/** Gives what `read` returns once the running code has returned or reached its next `await`. */
export async function afterCurrentCode<T>(read: () => T): Promise<T> {
  await Promise.resolve();
  return read();
}

/** Holds one value for all that a program declares between two `await`s, and makes a new one for the next batch. */
export class PerBatch<T> {
  #current?: T;
  #count = 0;
  readonly #make: (suffix: string) => T;

  /** `make` gets an ending for the names of its resources, which is empty for the first batch. */
  constructor(make: (suffix: string) => T) {
    this.#make = make;
  }

  get current(): T {
    if (this.#current) return this.#current;
    void afterCurrentCode(() => (this.#current = undefined));
    this.#count += 1;
    return (this.#current = this.#make(this.#count === 1 ? "" : `-${this.#count}`));
  }
}

const programEnds = new WeakMap<object, Promise<void>>();

/** Resolves once the program can declare nothing more by itself. Pulumi has deleted nothing by then. */
function programEnd(): Promise<void> {
  // `getData` is protected. It gives the stack's outputs, once the program's function has returned them.
  const stack = pulumi.runtime.getStackResource() as { getData(): Promise<unknown> } | undefined;
  const key = stack ?? programEnds;
  const end =
    programEnds.get(key) ??
    new Promise<void>((resolve) => {
      // Pulumi's own process lets libraries finish what they start in `beforeExit`. A program that runs inside
      // another process, under the Automation API or mocks, ends with its function.
      if (process.env.PULUMI_NODEJS_MONITOR) process.once("beforeExit", () => resolve());
      else if (stack)
        stack.getData().then(
          () => resolve(),
          () => undefined,
        );
      else resolve();
    });
  programEnds.set(key, end);
  return end;
}

/**
 * Tells when a list that several components add to is complete: when the program says so, by asking for the
 * cluster's outputs, or else when the program ends.
 *
 * The fields are private to JavaScript too, because Pulumi waits for every promise in a component that is exported.
 */
export class Declarations {
  #isComplete = false;
  #finish!: () => void;
  readonly #complete = new Promise<void>((resolve) => {
    this.#finish = resolve;
    void programEnd().then(resolve);
  }).then(() => void (this.#isComplete = true));

  get isComplete(): boolean {
    return this.#isComplete;
  }

  /** Marks the list as complete. What the running code declares before its next `await` still counts. */
  finish(): void {
    this.#finish();
  }

  whenComplete<T>(read: () => T | Promise<T>): Promise<T> {
    return this.#complete.then(read);
  }
}
