# yaml-language-server: $schema=../stack.schema.json
# For KubeOne: an API balancer, a bastion and three control planes.
config:
  backend: openstack
  distribution: kubeone
  image: ubuntu-24.04
  allowedCidrs: [198.51.100.0/24]
  openstack: { externalNetwork: public }
  network:
    cidr: 192.168.1.0/24
    nodePorts: [198.51.100.0/24]
  api:
    healthCheck: tcp
    monitor: { intervalSeconds: 30, timeoutSeconds: 10, healthyThreshold: 5 }
    names: [kubernetes.example.org]
  nodeGroups:
    control: { role: control-plane, nodes: 3, flavor: medium }
  bastion: { flavor: small }
