// Changes every setting in turn, where the live tests change them in batches.
import {
  changed,
  FIRST_DAY,
  FOR_LATER_NODES,
  IN_PLACE,
  losses,
  REFUSED,
  REFUSED_BY_GUARDS,
} from "../support/openstack-changes";
import { leftovers, openstack, stackInLab, uploadImage } from "../support/openstack-lab";

let settings = FIRST_DAY;
let stack;
const apply = async (changes) =>
  (await stack.configure((settings = changed(settings, changes))).up()).changes;

beforeAll(async () => {
  stack = await stackInLab("each", settings);
  await Promise.all([stack.up(), uploadImage("newer"), openstack("security group create extra")]);
});
afterAll(async () => {
  stack.remove();
  await Promise.all([openstack("image delete newer"), openstack("security group delete extra")]);
});

test.each(Object.entries({ ...REFUSED, ...REFUSED_BY_GUARDS }))(
  "%s is refused",
  async (path, [value, message]) => {
    expect(await stack.configure(changed(settings, { [path]: value })).refusal()).toMatch(message);
  },
);

test.each(Object.entries(FOR_LATER_NODES))("%s is left for later nodes", async (path, value) => {
  expect((await apply({ [path]: value })).filter((change) => / (Instance|Volume)/.test(change))).toEqual([]);
});

test.each(Object.entries(IN_PLACE))("%s is applied in place", async (path, [value, step]) => {
  const changes = await apply({ [path]: value });
  expect(changes).toContain(step);
  expect(losses(changes)).toEqual([]);
});

test("a port that Kubernetes left makes destroy fail, and stays", async () => {
  await openstack("port create --network each foreign");
  expect((await stack.attempt("destroy")).ok).toBe(false);
  await openstack("port delete foreign");
  await stack.destroy();
  expect(await leftovers("each")).toEqual([]);
});
