// The section that only STACKIT uses.
import { choice, field } from "../validation/fields";
import { input } from "../validation/inputs";
import { section } from "../validation/shapes";

export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

const projectId = field("write the project's id, from `stackit project list`", (given) =>
  UUID.test(given) ? given.toLowerCase() : undefined,
);

const region = field("write a region, such as eu01", (given) =>
  /^[a-z]{2}\d{2}$/i.test(given) ? given.toLowerCase() : undefined,
);

export const stackitShape = {
  projectId: input(projectId),
  region: input(region).default("eu01"),
  loadBalancerPlan: input(choice(["p10", "p50", "p250", "p750"])).default("p10"),
};

export const stackit = section(stackitShape);
