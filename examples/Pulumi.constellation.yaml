# yaml-language-server: $schema=../stack.schema.json
# For Constellation. The nodes log in to OpenStack as a user of their own; set its password with
#   pulumi config set --secret --path constellation.password
# On a cloud without Octavia, add `api: { mode: floating-ip }`.
config:
  backend: openstack
  distribution: constellation
  image: constellation
  # The module admits everyone to the balancer.
  allowedCidrs: [198.51.100.0/24]
  openstack: { externalNetwork: public }
  network:
    cidr: 192.168.178.0/24
    # The cluster makes the balancers of its Services in this subnet, whose size can't change later.
    loadBalancerCidr: 192.168.177.0/24
    # These three admit what the module admits. Narrow them if you can.
    icmp: [0.0.0.0/0]
    nodePorts: [0.0.0.0/0]
    rules: [{ protocol: tcp, from: [192.168.178.0/24] }, { protocol: udp, from: [192.168.178.0/24] }]
  constellation: { username: constellation-nodes }
  nodeGroups:
    control_plane_default:
      { role: control-plane, nodes: 3, flavor: medium, zones: [az1], stateDisk: { sizeGiB: 30 } }
    worker_default: { role: worker, nodes: 2, flavor: large, stateDisk: { sizeGiB: 50, type: standard } }
