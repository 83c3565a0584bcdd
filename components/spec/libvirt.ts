import { text } from "./fields";
import { section } from "./shapes";

export const libvirt = section({
  /** The daemon to use. Default: the local one. */
  uri: text("a libvirt URI, such as qemu:///system").optional(),
});
