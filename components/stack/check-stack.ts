import { type Settings, settings } from "../settings/settings";
import { check, NeverArrives } from "../validation/check";
import { type ExplainedProblem, SettingsError } from "../validation/problems";
import { prefixProblems } from "./file-rules";
import { settingsProblems } from "./rules";
import { concealed, IMAGES, secrecyProblems, type StackSettings } from "./secrets";

/**
 * Checks the settings as a whole, and that just the right ones are encrypted.
 * `counts` sorts out problems that the caller can't judge.
 */
export function checkStack(
  subject: string,
  given: StackSettings,
  counts: (problem: ExplainedProblem) => boolean = () => true,
): Settings | undefined {
  let result: Settings | undefined;
  let invalid: ExplainedProblem[] = [];
  try {
    // The rules treat an image that is a secret differently, so they have to see it as one.
    const own = concealed(given, () => new NeverArrives(), IMAGES);
    result = check(subject, settings, own, settingsProblems, { hidden: given.encrypted });
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    invalid = error.problems.filter(counts);
  }
  const { config, project = "kube-foundation", fileProblems = [] } = given;
  const problems = [
    ...fileProblems,
    ...prefixProblems(config, project),
    ...invalid,
    ...secrecyProblems(given, invalid),
  ];
  if (problems.length > 0) throw new SettingsError(subject, problems);
  return result;
}
