// A lab for the file that imports this, and the virsh driver's providers on it, called as the engine calls them.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { diskProvider } from "../../components/libvirt/virsh/disk-provider";
import { imageProvider } from "../../components/libvirt/virsh/image-provider";
import { poolProvider } from "../../components/libvirt/virsh/pool-provider";
import { writeBootSector } from "./boot-sector";
import { LibvirtLab } from "./libvirt-lab";

export const mark = "0123abcd";
export let lab: LibvirtLab;
export let host: { uri: string; mark: string };

beforeAll(async () => {
  lab = await LibvirtLab.start();
  host = { uri: lab.uri, mark };
});
afterAll(() => lab.stop());

export async function makePool(name: string) {
  const path = `/var/lib/libvirt/images/${name}`;
  const made = await poolProvider.create({ ...host, name, path, active: true });
  return { ...made, inPool: { ...host, pool: name }, files: () => readdirSync(lab.pathOf(path)).sort() };
}

export const makeImage = (pool: string, name: string, options = {}) =>
  imageProvider.create({
    ...host,
    pool,
    name: `${mark}-${name}`,
    source: writeBootSector(join(lab.folder, name), name),
    ...options,
  });

export const baseOf = ({ id, outs }) => ({ path: id, format: outs.format, bytes: outs.bytes });
export const makeDisk = (pool: string, name: string, options = {}) =>
  diskProvider.create({ ...host, pool, name: `${mark}-${name}`, domain: "none", sizeGiB: 1, ...options });

export const network = (name: string, third: number) => ({
  ...host,
  name,
  mode: "nat",
  cidr: `10.9.${third}.0/24`,
  gateway: `10.9.${third}.1`,
  domain: "test.internal",
  forwarders: [],
  active: true,
});
