import { Cloud } from "../../components/openstack/cloud/cloud";
import { register } from "../support/mocks";

test("look-ups that fail for one cause give one error, which Pulumi prints once", async () => {
  const failureOf = (token) => () => {
    // The SDK passes on the `details` of a gRPC error.
    const details = `invocation of ${token} returned an error: cloud elsewhere does not exist in clouds.yaml`;
    throw Object.assign(new Error(details), { details });
  };
  const lookUps = [
    "images/getImage:getImage",
    "compute/getFlavor:getFlavor",
    "networking/getNetwork:getNetwork",
  ];
  const calls = Object.fromEntries(lookUps.map((token) => [`openstack:${token}`, failureOf(token)]));

  let outcomes;
  await register(
    async () => {
      const cloud = new Cloud(undefined);
      outcomes = await Promise.allSettled([
        cloud.image("debian"),
        cloud.flavor("small"),
        cloud.externalNetwork("public"),
      ]);
    },
    { calls },
  );
  const errors = [...new Set(outcomes.map(({ reason }) => reason))];
  expect(errors.map(({ message }) => message)).toEqual([
    "OpenStack did not answer: cloud elsewhere does not exist in clouds.yaml",
  ]);
});
