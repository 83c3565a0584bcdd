import { pemText } from "../../model/pem";
import { label } from "../../validation/fields";
import { input } from "../../validation/inputs";
import { named, secretSection } from "../../validation/shapes";

const pair = secretSection({ certificate: input(pemText), key: input(pemText) });

export const certificates = named(label, input(pair), 1000);
