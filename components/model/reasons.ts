// Why an argument can't be an Output, where several arguments share the reason. Each is a clause for `plain`.

export const DECIDES_FIREWALL_RULES = "it decides which firewall rules exist";
export const DECIDES_MACHINES = "it decides which machines exist";
export const NAMES_MACHINES = "it names the machines' resources";
export const DECIDES_REPLACEMENTS =
  "it decides which machines are replaced, which is checked for a loss of data first";
export const DECIDES_FLOATING_IP = "it decides whether a floating IP exists";
export const SETS_PROTECT = "it sets Pulumi's option `protect`, which takes no Output";
export const PLANS_ADDRESSES = "the machines' addresses are planned from it, and checked against each other";
export const NAMES_IMAGE = "it names the image's resource";
