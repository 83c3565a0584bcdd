// An existing domain's XML is edited and not written anew, so that its disks keep their places and hand-made
// additions stay.
import XMLBuilder from "fast-xml-builder";
import { XMLParser } from "fast-xml-parser";

interface Device {
  $type?: string;
  source?: { $file?: string };
  target?: { $dev?: string };
  mac?: { $address: string };
  filterref?: object;
  address?: { $type: string; $bus?: string; $slot?: string };
}

interface DomainXml {
  $type: string;
  metadata?: object;
  memory: object;
  vcpu: string | { "#text": string };
  cpu?: { $mode?: string };
  devices: { disk?: Device[]; interface?: Device[]; graphics?: Device[] };
}

const LISTS = ["disk", "interface", "graphics"].map((name) => `domain.devices.${name}`);
const syntax = { ignoreAttributes: false, attributeNamePrefix: "$" };
const parser = new XMLParser({
  ...syntax,
  parseTagValue: false,
  isArray: (_name, path) => LISTS.includes(String(path)),
});
const builder = new XMLBuilder({ ...syntax, suppressEmptyNode: true, suppressBooleanAttributes: false });

const parse = (xml: string) => (parser.parse(xml) as { domain: DomainXml }).domain;
const cpusOf = ({ vcpu }: DomainXml) => (typeof vcpu === "string" ? vcpu : vcpu["#text"]);

const TARGETS = [..."abcdefghijklmnopqrstuvwxyz"].map((letter) => `vd${letter}`);
const PCI_SLOTS = Array.from({ length: 32 }, (_, slot) => slot);

/** The free PCI slots after the last disk. A guest names its disks in slot order, so a new disk must come last. */
function slotsBehind(disks: Device[], xml: string): number[] {
  const addresses = disks.flatMap(({ address }) => (address?.$type === "pci" ? [address] : []));
  // On a machine with PCI Express each disk has a bus of its own, which libvirt hands out.
  if (addresses.some(({ $bus }) => Number($bus) !== 0)) return [];
  const last = Math.max(...addresses.map(({ $slot }) => Number($slot)));
  const taken = [...xml.matchAll(/bus='0x00' slot='(\w+)'/g)].map(([, slot]) => Number(slot));
  return PCI_SLOTS.filter((slot) => slot > last && !taken.includes(slot));
}

function editDisks(kept: Device[], wanted: Device[], xml: string): Device[] {
  const added = wanted.filter(({ source }) => !kept.some((disk) => disk.source?.$file === source?.$file));
  const targets = TARGETS.filter((name) => !kept.some(({ target }) => target?.$dev === name));
  const slots = slotsBehind(kept, xml);
  const placed = added.map((disk, i) => ({
    ...disk,
    target: { ...disk.target, $dev: targets[i] },
    address: slots[i] === undefined ? undefined : { $type: "pci", $slot: `${slots[i]}` },
  }));
  return [...kept, ...placed];
}

function editInterfaces(present: Device[], wanted: Device[]): Device[] {
  const twinIn = (others: Device[], { mac }: Device) =>
    others.find((other) => other.mac?.$address === mac?.$address);
  return [
    ...wanted.map((own) => ({ ...twinIn(present, own), filterref: undefined, ...own })),
    ...present.filter((each) => !twinIn(wanted, each)),
  ];
}

function editGraphics(present: Device[], wanted: Device[]): Device[] {
  const others = present.filter(({ $type }) => $type !== "vnc");
  return wanted.length > 0 && others.length < present.length ? present : [...others, ...wanted];
}

/** `storedXml` with the stack's part of the hardware as in `wantedXml`, and without the disks at `droppedPaths`. */
export function editDomainXml(storedXml: string, wantedXml: string, droppedPaths: string[]): string {
  const [stored, wanted] = [parse(storedXml), parse(wantedXml)];
  const { disk = [], interface: interfaces = [], graphics = [] } = stored.devices;
  const keptDisks = disk.filter(({ source }) => !droppedPaths.includes(source?.$file ?? ""));
  const keepsCpu = stored.cpu?.$mode === wanted.cpu?.$mode && cpusOf(stored) === cpusOf(wanted);
  const domain = {
    ...stored,
    $type: wanted.$type,
    metadata: { ...stored.metadata, ...wanted.metadata },
    memory: wanted.memory,
    currentMemory: wanted.memory,
    vcpu: wanted.vcpu,
    cpu: keepsCpu ? stored.cpu : wanted.cpu,
    devices: {
      ...stored.devices,
      disk: editDisks(keptDisks, wanted.devices.disk ?? [], storedXml),
      interface: editInterfaces(interfaces, wanted.devices.interface ?? []),
      graphics: editGraphics(graphics, wanted.devices.graphics ?? []),
    },
  };
  return builder.build({ domain });
}

/** The element of the disk at `path`, with the place that the domain's definition gives it. */
export function diskXmlIn(domainXml: string, path: string): string {
  return builder.build({ disk: parse(domainXml).devices.disk?.find(({ source }) => source?.$file === path) });
}
