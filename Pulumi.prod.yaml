# yaml-language-server: $schema=stack.schema.json
config:
  # The entry of clouds.yaml to use. Without this line the OS_* variables apply.
  openstack:cloud: production

  backend: openstack
  image: debian-12
  # Who may reach the API and SSH. Put your own ranges here: this one is reserved for examples.
  allowedCidrs: [198.51.100.0/24]
  openstack: { externalNetwork: public }
  nodeGroups:
    control: { role: control-plane, nodes: 3, flavor: medium }
    workers: { role: worker, nodes: 3, flavor: large }
  bastion: { flavor: small }
