// A page of the manual with numbered steps, whose commands run in a clone as its reader would type them.
import { examplesIn } from "./manual";

const stepOf = ({ heading }) => parseInt(heading);

export class WalkThrough {
  private readonly done = new Set();

  constructor(page, clone) {
    this.page = page;
    this.clone = clone;
  }

  private code(step, language) {
    const blocks = examplesIn(this.page, language).filter((block) => stepOf(block) === step);
    if (blocks.length === 0) throw new Error(`Step ${step} of ${this.page} has no ${language} block.`);
    return blocks.map(({ code }) => code).join("");
  }

  /** The file that a step tells the reader to write. */
  yaml(step) {
    return this.code(step, "yaml");
  }

  /** Runs a step's commands, with each key of `substitutes` replaced by its value. What they export stays set. */
  run(step, substitutes = {}) {
    const commands = Object.entries(substitutes).reduce(
      (text, [written, used]) => {
        if (!text.includes(written)) throw new Error(`Step ${step} of ${this.page} has no "${written}".`);
        return text.replaceAll(written, () => used);
      },
      this.code(step, "sh"),
    );
    this.done.add(step);
    // In .git, so that the reader's own files are all that the clone gains.
    const exported = ".git/exported.sh";
    return this.clone.run(
      `set -e -o pipefail; [[ ! -e ${exported} ]] || . ${exported}\n${commands}export -p >${exported}`,
    );
  }

  /** The numbers of the steps that have commands, and that `run` was not given. */
  stepsNotRun() {
    return [...new Set(examplesIn(this.page, "sh").map(stepOf))].filter((step) => !this.done.has(step));
  }
}
