// What depends on the version of @pulumi/openstack, which also picks the provider that Pulumi downloads.
import { version as tag } from "@pulumi/openstack/package.json";

export const sdkVersion = tag.replace(/^v/, "");
const [major = 0, minor = 0] = sdkVersion.split(".").map(Number);

/** Version 5 turned a server group's list of policies into a single value. */
export const takesSinglePolicy = major >= 5;

/** What to tell a user whose provider is older than the one that the tests run. */
export const outdatedSdkWarning =
  major < 5 || (major === 5 && minor < 4)
    ? `@pulumi/openstack ${sdkVersion} downloads an older provider than kube-foundation is tested with. Those before 5.1 ` +
      "do not find Cinder on recent clouds. Run `npm install --save-dev @pulumi/openstack@5.4`, and commit the result."
    : undefined;
