import { writeFileSync } from "node:fs";

/** Writes a raw disk that only prints `text` on the serial console and halts: a guest that costs nothing. */
export function writeBootSector(file: string, text: string, bytes = 2 ** 20): string {
  const program = [
    [0x31, 0xc0], // xor ax, ax
    [0x8e, 0xd8], // mov ds, ax
    [0xbe, 0x16, 0x7c], // mov si, text
    [0xba, 0xf8, 0x03], // mov dx, COM1
    [0xac], // next: lodsb
    [0x84, 0xc0], // test al, al
    [0x74, 0x03], // jz end
    [0xee], // out dx, al
    [0xeb, 0xf8], // jmp next
    [0xfa, 0xf4], // end: cli; hlt
    [0xeb, 0xfc], // jmp end
  ].flat();
  const disk = Buffer.alloc(bytes);
  disk.set([...program, ...Buffer.from(`${text}\r\n`)]);
  disk.writeUInt16BE(0x55aa, 510);
  writeFileSync(file, disk);
  return file;
}
