// The stack's own program, which fails once as many machines as FAIL_AFTER_MACHINES are done. Pulumi deletes last.
import * as pulumi from "@pulumi/pulumi";
import { createRequire } from "node:module";

let machines = 0;
pulumi.runtime.registerStackTransformation(({ type, resource }) => {
  if (!/:(Instance|LibvirtDomain)$/.test(type) || ++machines !== Number(process.env.FAIL_AFTER_MACHINES))
    return;
  setImmediate(() => resource.urn.apply(() => Promise.reject(new pulumi.RunError("failed on purpose"))));
});

export = createRequire(__filename)("../../../index");
