# yaml-language-server: $schema=stack.schema.json
# A small cluster on this machine's libvirt. docs/libvirt.md has every setting.
config:
  backend: libvirt
  nodeGroups:
    control: { role: control-plane, nodes: 1 }
    workers: { role: worker, nodes: 1 }
