// Style sheets that add to the XML of `@pulumi/libvirt` what its inputs can't say.
import { EMULATED_CPU, ownerMetadata, toXml } from "./xml";

/** A style sheet that copies the document, and replaces what each key matches with that key's value. */
function styleSheet(replacements: Record<string, object>): string {
  const copy = { "xsl:copy": { "xsl:apply-templates": { $select: "@*|node()" } } };
  return toXml({
    "xsl:stylesheet": {
      $version: "1.0",
      "$xmlns:xsl": "http://www.w3.org/1999/XSL/Transform",
      "xsl:template": Object.entries({ "@*|node()": copy, ...replacements }).map(([$match, body]) => ({
        $match,
        ...body,
      })),
    },
  });
}

/** Doubles braces, since XSLT reads single ones in an attribute as an expression. */
const literal = (text: string) => text.replace(/[{}]/g, "$&$&");

/** Restricts a volume to its owner. By default the provider makes volumes that every user of the host can read. */
export function volumeXslt(): string {
  return styleSheet({ "/volume/target/permissions": { permissions: { mode: "0600" }, compat: "1.1" } });
}

export interface DomainAdditions {
  owner: Record<string, string>;
  /** In the order of the domain's `disks`. */
  disks: { path: string; serial?: string }[];
}

export function domainXslt({ owner, disks }: DomainAdditions): string {
  // Disks are files, not volumes, as AppArmor's helper does not follow a volume to its path.
  const asFiles = disks.map(({ path, serial }, i) => [
    `/domain/devices/disk[${i + 1}]`,
    {
      disk: {
        $type: "file",
        $device: "disk",
        driver: { $name: "qemu", $type: "qcow2", $discard: "unmap" },
        source: { $file: literal(path) },
        "xsl:copy-of": { $select: "target" },
        serial,
      },
    },
  ]);
  return styleSheet({
    "/domain/name": { "xsl:copy-of": { $select: "." }, metadata: ownerMetadata(owner) },
    "/domain/cpu[@mode='custom']": { cpu: { $mode: "custom", model: EMULATED_CPU } },
    // The provider adds this display unless it is asked for another.
    "/domain/devices/graphics[@type='spice']": {},
    ...Object.fromEntries(asFiles),
  });
}
