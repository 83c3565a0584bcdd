const js = require("@eslint/js");
const globals = require("globals");
const { join, relative, sep } = require("node:path");
const typescript = require("typescript-eslint");

/** A folder imports only from the rows above its own. docs/architecture.md says what each folder holds. */
const ROWS = [
  ["validation"],
  ["model"],
  ["runtime"],
  ["machines"],
  ["haproxy", "dns", "kubeadm"],
  ["handoff"],
  ["settings"],
  ["openstack", "libvirt", "stackit"],
  ["stack", "review"],
  ["cli"],
];

const folderOrder = {
  create: (context) => ({
    "ImportDeclaration, ExportNamedDeclaration[source], ExportAllDeclaration"({ source }) {
      if (!source.value.startsWith(".")) return;
      const folderOf = (file) => relative(join(__dirname, "components"), file).split(sep)[0];
      const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));
      const [own, other] = [context.filename, join(context.filename, "..", source.value)].map(folderOf);
      if (own === other || (rowOf(other) >= 0 && rowOf(other) < rowOf(own))) return;
      const message = `${own}/ may import only from the folders above it in ROWS, and ${other} is not one of them.`;
      context.report({ node: source, message });
    },
  }),
};

module.exports = typescript.config(
  { ignores: ["dist", ".local"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.strict, typescript.configs.stylistic],
    rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] },
  },
  {
    files: ["components/*/**"],
    plugins: { layout: { rules: { "folder-order": folderOrder } } },
    rules: { "layout/folder-order": "error" },
  },
  {
    files: ["components/*/**"],
    ignores: ["components/openstack/**"],
    rules: {
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            {
              regex: "^@pulumi/openstack",
              message: "A program for libvirt does not install the OpenStack SDK.",
            },
          ],
        },
      ],
      "no-restricted-syntax": [
        "error",
        {
          selector: "BinaryExpression[operator=/^[!=]==?$/] > Literal[value=/^(openstack|libvirt|stackit)$/]",
          message: "Backends differ by data: use a trait in model/backends.ts, or a Record<BackendName, …>.",
        },
      ],
    },
  },
);
