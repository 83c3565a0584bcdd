// One stack on OpenStack, with its names on Designate and then in a name server of its own.
import { startBind, ZONE } from "../support/bind";
import { inLab, labSettings, openstack, stackInLab } from "../support/openstack-lab";

const zone = `own-dns.${ZONE}`;
const settings = {
  ...labSettings("Pulumi.prod.yaml"),
  api: { mode: "floating-ip" },
  nodeGroups: { control: { role: "control-plane", nodes: 1, flavor: "small" } },
  bastion: undefined,
};

let stack, bind;
beforeAll(async () => {
  stack = await stackInLab("own-dns", { ...settings, dns: { zone } });
  bind = await startBind({ within: inLab });
});
afterAll(async () => {
  await stack.attempt("destroy");
  await bind.stop();
  stack.remove();
});

test("RFC 2136 keeps the same records as Designate, and destroy removes them", async () => {
  await stack.up();
  const onDesignate = (await openstack("recordset list", `${zone}.`))
    .filter(({ name }) => name !== `${zone}.`)
    .map(({ name, type, records }) => `${name.replace(`.${ZONE}.`, "")} 300 ${type} ${records}`);
  expect(onDesignate).toHaveLength(3);

  await stack.configure({ ...settings, dns: { zone, rfc2136: { ...bind.access, zone: ZONE } } }).up();
  expect(await bind.records()).toEqual(onDesignate.sort());

  await stack.destroy();
  expect(await bind.records()).toEqual([]);
});
