# yaml-language-server: $schema=../stack.schema.json
# For k3s, on a cloud without Octavia. docs/k3s-and-rke2.md goes on from here.
config:
  backend: openstack
  distribution: k3s
  image: debian-12
  allowedCidrs: [198.51.100.0/24]
  openstack: { externalNetwork: public }
  network: { cni: flannel }
  api: { mode: virtual-ip, flavor: small }
  nodeGroups:
    control: { role: control-plane, nodes: 3, flavor: medium }
    workers: { role: worker, nodes: 2, flavor: large }
  bastion: { flavor: small }
