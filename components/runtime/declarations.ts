// A program may `await` between components, so no component can know what else will be declared. These are the two
// moments that it can wait for. Neither depends on how long anything takes.
import { programIdle } from "./program";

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

/**
 * Tells when a list that several components add to is complete: when the program says so, by asking for the
 * cluster's outputs, or else when the program ends.
 *
 * The fields are private to JavaScript too, because Pulumi waits for every promise in a component that is exported.
 */
export class Declarations {
  #isComplete = false;
  #finish!: () => void;
  readonly #complete: Promise<void>;

  /** `otherwise` completes the list if nobody calls `finish`. */
  constructor(otherwise: Promise<unknown> = programIdle()) {
    const finished = new Promise<void>((resolve) => (this.#finish = resolve));
    this.#complete = Promise.race([finished, otherwise]).then(() => void (this.#isComplete = true));
  }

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
