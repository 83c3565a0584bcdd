import Ajv from "ajv";
import schema from "../../stack.schema.json";

const validate = new Ajv({ allowUnionTypes: true }).compile(schema);

/** The places of a stack file that an editor would mark. */
export function marksIn(stackFile) {
  return validate(stackFile) ? [] : [...new Set(validate.errors.map(({ instancePath }) => instancePath))];
}
