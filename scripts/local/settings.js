// Keeps the Pulumi project in .local in step with the checkout's.
//   get PATH               prints one setting of Pulumi.dev.yaml, such as libvirt.uri
//   project                writes .local/Pulumi.yaml
//   follow IMAGE INSTALL   writes .local/Pulumi.dev.yaml, with IMAGE unless the settings name one, and with
//                          Kubernetes if INSTALL is `packages` or, for the lab's image, `lab`
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { isDeepStrictEqual } = require("node:util");
const { isMap, parseDocument } = require("yaml");

const SOURCE = "Pulumi.dev.yaml";
const COPY = ".local/Pulumi.dev.yaml";
/** What the source held when the copy was last written. */
const FOLLOWED = ".local/followed.yaml";

function read(file) {
  const document = parseDocument(existsSync(file) ? readFileSync(file, "utf8") : "");
  if (document.errors.length > 0) {
    const [{ linePos, code }] = document.errors;
    console.error(`\nerror: ${file} is not valid YAML: see line ${linePos[0].line} (${code}).`);
    process.exit(1);
  }
  // `pulumi config set` writes the project's name before each key, and people leave it out.
  const config = document.get("config");
  for (const { key } of isMap(config) ? config.items : []) {
    key.value = String(key.value).replace(/^kube-foundation:/, "");
  }
  return document;
}

const isSection = (value) => value?.constructor === Object && !("secure" in value);

/**
 * The paths that were changed in the copy, as by `pulumi config set`, and not in the source since the copy was last
 * written.
 */
function* setByHand(followed, copy, source, path) {
  if (isDeepStrictEqual(followed, copy)) return;
  if (isSection(copy) && isSection(source)) {
    for (const key of Object.keys({ ...followed, ...copy })) {
      yield* setByHand(followed?.[key], copy[key], source[key], [...path, key]);
    }
  } else if (isDeepStrictEqual(followed, source)) {
    yield path;
  }
}

/** Adds `install` to the settings. Any key that the user has set under `install` keeps its value. */
function addKubernetes(source, install) {
  const lab = read("labs/kubernetes.yaml").toJS();
  const defaults = install === "lab" ? lab : { version: lab.version };
  source.setIn(["config", "install"], source.createNode({ ...defaults, ...source.toJS().config.install }));
}

const verbs = {
  get(path) {
    console.log(String(read(SOURCE).getIn(["config", ...path.split(".")]) ?? "").trim());
  },

  project() {
    const project = read("Pulumi.yaml");
    project.set("main", resolve(project.get("main")));
    writeFileSync(".local/Pulumi.yaml", project.toString());
  },

  follow(image, install) {
    const [followed, copy, source] = [FOLLOWED, COPY, SOURCE].map(read);
    if (image && !source.getIn(["config", "image"])) source.setIn(["config", "image"], image);
    if (install) addKubernetes(source, install);
    const nowFollowed = source.toString();

    const configs = [followed, copy, source].map((document) => document.toJS()?.config);
    for (const path of setByHand(...configs, ["config"])) {
      if (copy.hasIn(path)) source.setIn(path, copy.getIn(path, true));
      else source.deleteIn(path);
    }
    // The copy keeps its own salt, without which the state's secrets can't be read.
    source.set("encryptionsalt", copy.get("encryptionsalt"));
    writeFileSync(COPY, source.toString());
    writeFileSync(FOLLOWED, nowFollowed);
  },
};

const [verb, ...args] = process.argv.slice(2);
verbs[verb](...args);
