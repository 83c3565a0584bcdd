// Serves Pulumi's engine in the place of the STACKIT plugin.
const grpc = require("@grpc/grpc-js");
const { PluginInfo } = require("@pulumi/pulumi/proto/plugin_pb");
const { ResourceProviderService } = require("@pulumi/pulumi/proto/provider_grpc_pb");
const messages = require("@pulumi/pulumi/proto/provider_pb");
const { Empty } = require("google-protobuf/google/protobuf/empty_pb");
const { Struct } = require("google-protobuf/google/protobuf/struct_pb");
const { isDeepStrictEqual } = require("node:util");
const { Cloud } = require("./cloud");
const { LOOK_UPS, problemsOf, TYPES } = require("./types");

const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
/** The outputs that the cloud fills in, beside the id. */
const COMPUTED = {
  DnsZone: ["primaryNameServer"],
  Loadbalancer: ["loadBalancerSecurityGroupId"],
  Network: ["publicIp"],
  NetworkInterface: ["ipv4"],
  PublicIp: ["ip"],
};
/** The provider does not notice when one of these is left out. */
const STICKY = ["options", "allowedAddresses", "portRange", "ipv4", "availabilityZone", "planId"];
const MACHINE_TYPES = { "c2i.1": [1, 2048], "g2i.2": [2, 8192], "g2i.4": [4, 16384], "g2i.8": [8, 32768] };
const MISSING_IMAGE = "00000000-0000-4000-8000-000000000404";

const cloud = new Cloud();
let hasBetaResources = false;

const struct = (values) => Struct.fromJavaScript(JSON.parse(JSON.stringify(values)));
const plain = (message) => message?.toJavaScript() ?? {};
const kindOf = (request) => request.getUrn().split("::")[2].split(":").at(-1);
const idOf = (request) => request.getId().split(",").at(-1);

function checked(schema, inputs) {
  const problems = problemsOf(schema, inputs);
  if (problems.length > 0) throw new Error(`400: ${problems.join("; ")}`);
  return inputs;
}

const LOOK_UP = {
  getDnsZone: ({ dnsName }) =>
    cloud.get("DnsZone", cloud.all("DnsZone").find((zone) => zone.dnsName === dnsName)?.zoneId),
  getImage: ({ imageId }) =>
    imageId === MISSING_IMAGE ? cloud.get("Image", imageId) : { imageId, minDiskSize: 5 },
  getNetwork: ({ networkId }) => cloud.get("Network", networkId),
  getMachineType({ filter }) {
    if (!hasBetaResources) throw new Error("This data source is in beta, and beta resources are not enabled");
    const name = JSON.parse(filter.replace("name == ", ""));
    const [vcpus, ram] = MACHINE_TYPES[name] ?? [];
    return vcpus ? { name, vcpus, ram } : {};
  },
};

/** The new inputs, with the state's values for those that the program ignores. */
function wanted(request) {
  const olds = plain(request.getOlds());
  return {
    ...plain(request.getNews()),
    ...Object.fromEntries(request.getIgnorechangesList().map((key) => [key, olds[key]])),
  };
}

const methods = {
  getPluginInfo: () => new PluginInfo().setVersion("0.0.7"),
  cancel: () => new Empty(),
  checkConfig: (request) => new messages.CheckResponse().setInputs(request.getNews()),
  check: (request) => new messages.CheckResponse().setInputs(request.getNews()),
  diffConfig: () => new messages.DiffResponse(),

  configure(request) {
    hasBetaResources = `${plain(request.getArgs()).enableBetaResources}` === "true";
    return new messages.ConfigureResponse().setSupportspreview(true);
  },

  invoke(request) {
    const name = request.getTok().split(":").at(-1);
    return new messages.InvokeResponse().setReturn(
      struct(LOOK_UP[name](checked(LOOK_UPS[name], plain(request.getArgs())))),
    );
  },

  diff(request) {
    const [kind, olds, news] = [kindOf(request), plain(request.getOlds()), wanted(request)];
    const changed = Object.keys(TYPES[kind].inputs.shape).filter(
      (key) => !(news[key] === undefined && STICKY.includes(key)) && !isDeepStrictEqual(olds[key], news[key]),
    );
    // Any change replaces a server that has no `agent`.
    const replaces =
      kind === "Server" && !olds.agent
        ? changed
        : changed.filter((key) => TYPES[kind].replaces.includes(key));
    const { DIFF_SOME, DIFF_NONE } = messages.DiffResponse.DiffChanges;
    return new messages.DiffResponse()
      .setChanges(changed.length > 0 ? DIFF_SOME : DIFF_NONE)
      .setDiffsList(changed)
      .setReplacesList(replaces);
  },

  create(request) {
    const [kind, inputs] = [kindOf(request), plain(request.getProperties())];
    const { idKey } = TYPES[kind];
    if (request.getPreview()) {
      const later = Object.fromEntries([idKey, ...(COMPUTED[kind] ?? [])].map((key) => [key, UNKNOWN]));
      return new messages.CreateResponse().setProperties(struct({ ...later, ...inputs }));
    }
    const row = cloud.create(kind, checked(TYPES[kind].inputs, inputs));
    return new messages.CreateResponse()
      .setId([row.projectId, row.region ?? [], row[idKey]].flat().join())
      .setProperties(struct(row));
  },

  read(request) {
    const row = cloud.find(kindOf(request), idOf(request));
    if (!row) return new messages.ReadResponse();
    const inputs = Object.fromEntries(Object.keys(plain(request.getInputs())).map((key) => [key, row[key]]));
    return new messages.ReadResponse()
      .setId(request.getId())
      .setProperties(struct(row))
      .setInputs(struct(inputs));
  },

  update(request) {
    const [kind, news] = [kindOf(request), JSON.parse(JSON.stringify(wanted(request)))];
    if (request.getPreview())
      return new messages.UpdateResponse().setProperties(struct({ ...plain(request.getOlds()), ...news }));
    return new messages.UpdateResponse().setProperties(
      struct(cloud.update(kind, idOf(request), checked(TYPES[kind].inputs, news))),
    );
  },

  delete(request) {
    cloud.remove(kindOf(request), idOf(request));
    return new Empty();
  },
};

const handlers = Object.entries(methods).map(([name, method]) => [
  name,
  ({ request }, done) =>
    Promise.resolve(request)
      .then(method)
      .then((answer) => done(null, answer), done),
]);
const server = new grpc.Server();
server.addService(ResourceProviderService, Object.fromEntries(handlers));
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_error, port) => console.log(port));
