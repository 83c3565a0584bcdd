# Who gets an answer through the ways in that a setting opens. tests/openstack/virtual-ip.packets.test.ts holds this to
# real connections, and `npm run reference` shows it in docs/security.md.
virtual-ip:
  senders: [Office, Admin, Stranger, Worker, Control plane]
  targets:
    The API at its public address: [Office, Worker, Control plane]
    SSH at the bastion's public address: [Admin]
    The ingress's metrics: [Admin, Worker, Control plane]
    A port that an edge node's rule opens to the office: [Office]
    A port that an edge node's rule opens to the workers: [Worker]
    SSH at an edge node's public address: []
    A port that a further network's rule opens: [Worker]
    Any other port in a further network: []
    A Service's load balancer: [Office, Admin, Stranger, Worker, Control plane]
    That Service's NodePort on an edge node: [Worker, Control plane]
