# Who gets an answer on OpenStack. The packet tests `openstack/reach` and `openstack/virtual-ip` hold this to real
# connections, and `npm run reference` shows it in docs/security.md.
amphora:
  senders: &senders [Office, Stranger, Bastion, Worker, Control plane, Ingress, Pod]
  targets: &amphora
    The API at its public address: [Office, Worker, Control plane, Ingress]
    The API at its private address: [Bastion, Worker, Control plane, Ingress, Pod]
    The API on a control plane: [Worker, Control plane, Pod]
    An inside port at the public address: []
    An inside port at the private address: [Bastion, Worker, Control plane, Ingress, Pod]
    SSH at the bastion's public address: [Office]
    SSH on a control plane: [Bastion]
    SSH on a worker: [Bastion, Pod]
    SSH on an ingress machine: [Bastion]
    etcd: [Control plane]
    The kubelet: [Worker, Control plane, Pod]
    A NodePort: [Worker, Control plane, Pod]
    A NodePort that a route names: [Worker, Control plane, Ingress, Pod]
    The ingress at its public address: [Office, Stranger, Bastion, Worker, Control plane, Ingress]
    Port 80 on an ingress machine: []
    The ingress's statistics: [Bastion, Worker, Control plane, Ingress, Pod]
    The metadata service: [Bastion, Ingress]

# OVN has no allow-list, so the members admit the clients themselves, and it forwards a node's call to a floating IP
# with the node's own address.
ovn:
  senders: *senders
  targets:
    <<: *amphora
    The API at its public address: [Office, Bastion, Worker, Control plane, Ingress, Pod]
    The API on a control plane: [Office, Bastion, Worker, Control plane, Ingress, Pod]
    An inside port at the public address: [Bastion, Worker, Control plane, Ingress, Pod]
    The ingress at its public address: *senders
    Port 80 on an ingress machine: *senders

# Both addresses lead to the first control plane, whose security group admits the clients.
floating-ip:
  senders: *senders
  targets:
    <<: *amphora
    The API on a control plane: [Office, Bastion, Worker, Control plane, Ingress, Pod]
    An inside port at the public address: [Control plane]

# The API's two machines are the ingress machines, and their security group has the allow-lists.
virtual-ip:
  senders: *senders
  targets:
    <<: *amphora
    The API on a control plane: [Worker, Control plane, Ingress, Pod]
    Port 80 on an ingress machine: *senders
