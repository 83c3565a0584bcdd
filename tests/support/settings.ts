import { check } from "../../components/validation/check";
import { settings } from "../../components/settings/settings";
import { settingsProblems } from "../../components/stack/rules";

export const CONTROL = { role: "control-plane", nodes: 3, flavor: "medium" };
const BASE = { backend: "openstack", clusterName: "prod", image: "debian", nodeGroups: { control: CONTROL } };

/** A small OpenStack stack's settings with `given` on top, as the program reads them. */
export const read = (given = {}) => check("Settings", settings, { ...BASE, ...given }, settingsProblems);

/** The lines with which `work` refuses its settings. */
export function problemsOf(work) {
  try {
    work();
    return [];
  } catch (error) {
    if (!error.problems) throw error;
    return error.problems.map(({ message }) => message);
  }
}

/** The lines with which `read` refuses them. */
export const problems = (given) => problemsOf(() => read(given));
