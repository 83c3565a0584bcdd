/** The host that a stack without `libvirt.uri` is on. */
export const defaultUri = () => process.env.LIBVIRT_DEFAULT_URI || "qemu:///system";
