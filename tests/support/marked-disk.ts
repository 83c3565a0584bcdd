import type { LibvirtLab } from "./libvirt-lab";

/** A byte on a disk of a running domain, written and read through QEMU, as its guest would. */
export function markedDisk(lab: LibvirtLab, domain: string, target: string) {
  async function io(command: string): Promise<string> {
    const xml = await lab.virsh("dumpxml", domain);
    const [, alias] = new RegExp(`dev='${target}'.*?<alias name='(.*?)'`, "s").exec(xml);
    const device = `/machine/peripheral/${alias}/virtio-backend`;
    return lab.virsh("qemu-monitor-command", domain, "--hmp", `qemu-io -d ${device} "${command}"`);
  }
  return {
    async write(byte: number) {
      await io(`write -P ${byte} 65536 512`);
      await io("flush");
    },
    /** From the file that the domain writes to now, and those beneath. */
    async read(): Promise<number> {
      const [, file] = new RegExp(`${target}\\s+(\\S+)`).exec(await lab.virsh("domblklist", domain));
      const dump = await lab.onHost("qemu-io", "-rU", "-c", "read -v 65536 1", file);
      return parseInt(dump.split(/\s+/)[1], 16);
    },
  };
}
