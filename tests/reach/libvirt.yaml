# Who gets an answer on libvirt. tests/libvirt/reach.live.test.ts holds these tables to real connections.
# The stack has an ingress and `network.podCidr`, and the office is in `allowedCidrs` unless the mode is `nat`.
# Pod is a pod's own address, as it is sent where the pod network has no tunnel.

nat:
  senders: &all [Office, Stranger, Host, Worker, Control plane, Balancer, Pod]
  targets:
    The API: &behind-nat [Host, Worker, Control plane, Balancer, Pod]
    The API server on a control plane: *behind-nat
    k0s's or RKE2's inside ports: *behind-nat
    SSH on a control plane: *behind-nat
    SSH on a worker: *behind-nat
    SSH on a balancer: *behind-nat
    etcd: *behind-nat
    The kubelet: *behind-nat
    A NodePort: *behind-nat
    A NodePort that a route leads to: *behind-nat
    Any other port of a node: *behind-nat
    Any other port of a balancer: *behind-nat
    The ingress: *behind-nat
    The ingress's statistics: [Host, Worker, Control plane, Balancer]

route:
  senders: *all
  targets: &routed
    The API: [Office, Host, Worker, Control plane, Balancer, Pod]
    The API server on a control plane: [Worker, Control plane, Balancer, Pod]
    k0s's or RKE2's inside ports: [Worker, Control plane, Balancer, Pod]
    SSH on a control plane: [Office, Host, Worker, Control plane]
    SSH on a worker: [Office, Host, Worker, Control plane]
    SSH on a balancer: [Office, Host]
    etcd: [Worker, Control plane]
    The kubelet: [Worker, Control plane, Pod]
    A NodePort: [Worker, Control plane, Pod]
    A NodePort that a route leads to: [Worker, Control plane, Balancer, Pod]
    Any other port of a node: [Worker, Control plane, Pod]
    Any other port of a balancer: []
    The ingress: *all
    The ingress's statistics: [Host, Worker, Control plane, Balancer, Pod]

bridge:
  senders: *all
  targets:
    <<: *routed
    The API: [Office, Worker, Control plane, Balancer, Pod]
    SSH on a control plane: [Office, Worker, Control plane]
    SSH on a worker: [Office, Worker, Control plane]
    SSH on a balancer: [Office]
    The ingress's statistics: [Worker, Control plane, Balancer, Pod]
