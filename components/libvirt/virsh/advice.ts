// What to do about those of libvirt's errors that come from how the host is set up.

const ADVICE: [RegExp, string][] = [
  [
    /virt(storage|network|nwfilter)d-sock/,
    "This host has a daemon for each part of libvirt. Enable the sockets of virtstoraged, virtnetworkd and virtnwfilterd.",
  ],
  [
    /(create|open) (path|directory) '\/var\/log\/libvirt.*Permission denied/,
    "SELinux may keep libvirt from making the folder for the consoles' logs. `ausearch -m avc` on the host shows that.",
  ],
  [
    /(Cannot access storage file|Could not open|unable to set user and group).*(Permission denied|not permitted)/,
    "QEMU's user must be able to search every folder above the pool, so keep libvirt.poolFolder out of a home folder. " +
      "Under SELinux the folder needs the type virt_image_t, and on NFS the export needs no_root_squash.",
  ],
];

/** A further line for the error, or nothing. */
export function adviceOn(stderr: string): string {
  const [, advice] = ADVICE.find(([sign]) => sign.test(stderr)) ?? [];
  return advice ? `\n${advice}` : "";
}
