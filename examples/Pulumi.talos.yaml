# yaml-language-server: $schema=../stack.schema.json
# For Talos. docs/talos.md goes on from here.
config:
  backend: openstack
  distribution: talos
  image: talos-1.12
  allowedCidrs: [198.51.100.0/24]
  openstack: { externalNetwork: public }
  network: { cni: flannel }
  nodeGroups:
    control: { role: control-plane, nodes: 3, flavor: medium }
    workers: { role: worker, nodes: 2, flavor: large }
  bastion: { flavor: small, image: debian-12 }
