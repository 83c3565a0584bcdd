// Runs two inline programs through the Automation API. The second refuses in a promise that nothing awaits.
const { ComponentResource, automation } = require("@pulumi/pulumi");
const { RandomId } = require("@pulumi/random");
const { refuse } = require("../../../dist/runtime/arguments");

async function up(program) {
  const stack = await automation.LocalWorkspace.createOrSelectStack({
    projectName: "inline",
    stackName: "inline",
    program,
  });
  const error = await stack.up().then(() => "", String);
  const { resources } = (await stack.exportStack()).deployment;
  return { error, types: resources.map(({ type }) => type) };
}

async function main() {
  await up(async () => void new RandomId("kept", { byteLength: 1 }));
  const refusal = async () => refuse("The edit is refused.");
  const result = await up(async () =>
    new ComponentResource("test:index:Check", "check").registerOutputs(refusal()),
  );
  console.log(JSON.stringify(result));
}

process.on("unhandledRejection", () => undefined);
void main();
