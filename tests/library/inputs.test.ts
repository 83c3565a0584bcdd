// Each argument in the published interfaces either takes an Output and a Promise, or is refused with its reason.
import * as pulumi from "@pulumi/pulumi";
import { RandomString } from "@pulumi/random";
import * as library from "kube-foundation";
import { showPath } from "../../components/validation/problems";
import { argumentPlaces, shapes, withInputs } from "../support/arguments";
import { fullPrograms } from "../support/full-programs";
import { inMockCloud } from "../support/mock-cloud";

const wrappers = {
  "an Output": (value) => pulumi.output(value),
  "a Promise": (value) => Promise.resolve(value),
};

const control = { role: "control-plane", nodes: 1 };

const run = (program, depth, wrap, options = {}) =>
  inMockCloud(
    () =>
      fullPrograms[program](
        (component, name, args = {}) =>
          new library[component](name, withInputs(component, args, depth, wrap)),
      ),
    options,
  );

const byUrn = ({ resources }, describe) =>
  Object.fromEntries(resources.map((each) => [each.urn, describe(each)]));
const registered = (stack) =>
  byUrn(stack, ({ type, inputs: { routes, settings, ...inputs }, opts }) => ({
    // A component's own inputs are for the summary of a preview, which can't look inside an Output.
    inputs: type.startsWith("kube-foundation:") ? inputs : { ...inputs, routes, settings },
    trigger: opts?.replacementTrigger,
  }));

test("the walk finds all twelve components", () => expect(Object.keys(shapes)).toHaveLength(12));

describe("Inputs", () => {
  const tried = new Set();
  const DEPTHS = [0, 1, 2, 3];

  describe.each(Object.keys(fullPrograms))("%s", (program) => {
    let plain;
    const depths = new Set();
    beforeAll(async () => {
      const make = (component, name, args = {}) => {
        for (const depth of DEPTHS) withInputs(component, args, depth, () => depths.add(depth));
        return new library[component](name, args);
      };
      plain = await inMockCloud(() => fullPrograms[program](make));
    });

    test.each(Object.keys(wrappers))("%s registers the same resources as its value", async (kind) => {
      for (const depth of depths) {
        const stack = await run(program, depth, (value, path) => {
          tried.add(`${showPath(path)} as ${kind}`);
          return wrappers[kind](value);
        });
        expect(registered(stack)).toEqual(registered(plain));
        expect(await stack.result()).toEqual(await plain.result());
      }
    });

    test("a preview that knows none of them shows the same resources", async () => {
      let source;
      const unknown = () => (source ??= new RandomString("source", { length: 1 })).result;
      const names = ({ resources }) => resources.map(({ kind, name }) => `${kind} ${name}`).sort();
      const preview = await run(program, 0, unknown, { preview: true });
      expect(names(preview)).toEqual([...names(plain), "RandomString source"].sort());
    });
  });

  test("the programs above have tried every Input", () => {
    const inputs = argumentPlaces.filter(({ isInput }) => isInput).map(({ path }) => showPath(path));
    // An image on libvirt has a test of its own below. A state disk is Constellation's, which libvirt can't run.
    // The others here are refused on their backend, whatever their value.
    const apart =
      /^NodeGroup.(networkConfig|nodeSizes)|^KubeApiLoadBalancer.ingress.(?!routes|certificates|raw)|^(Libvirt|Stackit)Cluster\.(api\.(flavor$|image|disk|zones|ready)|nodeGroups.1.networks)|^LibvirtCluster\..*(image$|stateDisk|loadBalancerId)|^StackitCluster\..*(stateDisk|networkConfig|nodeSizes|tags\[|mtu|allocationPool|[sS]ubnetId|routerId|api.flavorId|api.zone|bastion.floatingIp|keyPair|loadBalancerId)/;
    const wanted = inputs
      .filter((place) => !apart.test(place))
      .flatMap((place) => Object.keys(wrappers).map((kind) => `${place} as ${kind}`));
    expect(wanted.filter((each) => !tried.has(each))).toEqual([]);
  });
});

test.each(Object.entries(wrappers))(
  "on libvirt, an image that is %s is fetched as a secret",
  async (_, wrap) => {
    const image = (name) => wrap(`https://images.test/${name}.qcow2`);
    const stack = await inMockCloud(() => {
      const nodeGroups = {
        control: { ...control, image: image("control") },
        workers: { role: "worker", nodes: 1 },
      };
      const libvirt = { balancer: { image: image("balancer") } };
      const login = new library.ClusterLogin("login");
      new library.LibvirtCluster("cluster", {
        login,
        clusterName: "c",
        image: image("all"),
        nodeGroups,
        libvirt,
      });
    });
    const images = stack.all("LibvirtImage").map(({ inputs, secrets }) => `${inputs.source} ${secrets}`);
    expect(images.sort()).toEqual(
      ["all", "balancer", "control"].map((name) => `https://images.test/${name}.qcow2 source`),
    );
  },
);

test("a secret stays a secret in every resource that gets it", async () => {
  const values = [
    "large-id",
    "blue",
    "ssd",
    "nfs-common",
    "mirror.test",
    "ops@k.test",
    "c-control-9",
    "192.0.2.53",
    "ours",
  ];
  const stack = await run("withKubeadm", "innermost", (value) => pulumi.secret(value));
  const holders = values.map((value) =>
    stack.resources.flatMap(({ kind, name, inputs, secrets }) =>
      Object.keys(inputs)
        .filter((key) => new RegExp(`\\b${value}\\b`).test(JSON.stringify(inputs[key])))
        .map((key) => ({ place: `${kind} ${name}: ${key}`, isSecret: secrets.includes(key) })),
    ),
  );
  expect(holders.map(({ length }) => length)).not.toContain(0);
  expect(holders.flat().filter(({ isSecret }) => !isSecret)).toEqual([]);
});

describe("plain arguments", () => {
  const nested = ([key, ...rest], value) =>
    key === undefined ? value : key === 0 ? [nested(rest, value)] : { [key]: nested(rest, value) };
  const places = argumentPlaces.filter(({ isInput }) => !isInput).map(({ path }) => [showPath(path), path]);

  test.each(places)("%s is refused with its reason", (_, [component, ...path]) => {
    for (const [kind, wrap] of Object.entries(wrappers)) {
      const reason = `is ${kind}: (it|its|the) .+, so the program must know it before anything is made`;
      const place = showPath(path).replace(/[.[\]]/g, "\\$&");
      expect(() => new library[component]("one", nested(path, wrap(1)))).toThrow(
        new RegExp(`- ${place}(\\.port)? ${reason}`),
      );
    }
  });
});
