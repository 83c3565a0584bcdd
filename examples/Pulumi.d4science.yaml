# yaml-language-server: $schema=../stack.schema.json
# An HAProxy tier without a cluster, as D4Science runs one: on a shared network, behind the site's own balancer.
config:
  backend: openstack
  image: ubuntu-24.04
  # The range from which Pulumi reaches the machines over SSH, to push the routes.
  allowedCidrs: [10.1.32.0/24]
  network:
    directSsh: true
    existing: { networkId: main-network, subnetId: main-subnet }
  ingress:
    loadBalancerId: 0a1b2c3d-0000-4000-8000-000000000001
    # The balancer's amphorae. No other machine of the subnet may connect, and so none can claim a client's address.
    balancerAddresses: [10.1.33.10, 10.1.33.11]
    flavor: medium
    diskGiB: 10
    keepBootVolume: true
    addresses: [10.1.40.11, 10.1.40.15]
    securityGroups: [monitoring]
    keyPair: operations
    routes:
      - { host: portal.example.org, addresses: [10.1.41.5, 10.1.41.6], port: 8080 }
