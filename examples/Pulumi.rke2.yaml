# yaml-language-server: $schema=../stack.schema.json
# For RKE2, with the cloud controller and an edge node. docs/k3s-and-rke2.md goes on from here.
config:
  backend: openstack
  distribution: rke2
  image: debian-12
  allowedCidrs: [198.51.100.0/24]
  openstack: { externalNetwork: public }
  network: { cni: cilium }
  cloudProvider: {}
  nodeGroups:
    control: { role: control-plane, nodes: 3, flavor: medium }
    workers: { role: worker, nodes: 2, flavor: large }
    edge:
      role: worker
      nodes: 1
      flavor: small
      floatingIps: true
      taints: [edge:NoSchedule]
      rules: [{ ports: 443, from: [0.0.0.0/0] }]
  bastion: { flavor: small }
