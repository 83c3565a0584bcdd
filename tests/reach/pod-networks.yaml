# What `network.cni` changes between the nodes on OpenStack, while `network.podCidr` is set.
# tests/openstack/reach.packets.test.ts holds this to real connections, and docs/security.md shows it.
no preset:
  senders: &senders [Worker, Control plane, Pod]
  targets:
    SSH on a control plane: [Worker, Control plane]
    SSH on a worker: *senders
    etcd: [Worker, Control plane]
    The kubelet: *senders
    The metadata service: []

a preset with a tunnel:
  senders: *senders
  targets:
    SSH on a control plane: []
    SSH on a worker: []
    etcd: [Control plane]
    The kubelet: [Worker, Control plane]
    The metadata service: []
