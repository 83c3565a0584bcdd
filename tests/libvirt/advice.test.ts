import { adviceOn } from "../../components/libvirt/virsh/advice";

test.each([
  [
    "Failed to connect socket to '/var/run/libvirt/virtstoraged-sock': No such file or directory",
    "a daemon for each",
  ],
  ["cannot create path '/var/log/libvirt/qemu/k-1-consoles': Permission denied", "SELinux"],
  [
    "Cannot access storage file '/home/jo/pool/a.qcow2' (as uid:64055, gid:64055): Permission denied",
    "poolFolder",
  ],
  ["Domain not found", /^$/],
])("%s gets its advice", (error, advice) => expect(adviceOn(`error: ${error}`)).toMatch(advice));
