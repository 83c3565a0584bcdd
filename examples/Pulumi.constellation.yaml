# yaml-language-server: $schema=../stack.schema.json
# For Constellation. The nodes log in to OpenStack as a user of their own; set its password with
#   pulumi config set --secret --path constellation.password
# On a cloud without Octavia, add `api: { mode: floating-ip }`.
config:
  backend: openstack
  distribution: constellation
  image: constellation
  allowedCidrs: [198.51.100.0/24]
  openstack: { externalNetwork: public }
  network: { cidr: 192.168.178.0/24 }
  constellation: { username: constellation-nodes }
  nodeGroups:
    control: { role: control-plane, nodes: 3, flavor: medium, zones: [az1], stateDisk: { sizeGiB: 30 } }
    workers: { role: worker, nodes: 2, flavor: large, stateDisk: { sizeGiB: 50, type: standard } }
