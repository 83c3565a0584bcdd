# Who gets an answer on libvirt with `cni: calico-vxlan`, three rules, and the office in `network.nodePorts` and
# both lists of `ingress`. tests/libvirt/reach.live.test.ts holds this table to real connections.
route and bridge:
  senders: [Office, Stranger, Worker, Control plane, Balancer, Pod]
  targets:
    The API: [Office, Worker, Control plane, Balancer]
    The API server on a control plane: [Worker, Control plane, Balancer]
    k0s's or RKE2's inside ports: [Worker, Control plane, Balancer]
    SSH on a control plane: [Office, Control plane]
    SSH on a worker: [Office]
    SSH on a balancer: [Office]
    etcd: [Control plane]
    The kubelet: [Worker, Control plane]
    A NodePort: [Office, Worker, Control plane]
    A NodePort that a route leads to: [Office, Worker, Control plane, Balancer]
    A port that a rule opens to the office: [Office]
    A port that a rule without `from` opens: [Worker, Control plane]
    A port that a group's rule opens to the control planes: [Control plane]
    Any other port of a node: []
    Any other port of a balancer: []
    The ingress: [Office, Worker, Control plane, Balancer]
    The ingress's statistics: [Office, Worker, Control plane, Balancer]
