# yaml-language-server: $schema=../stack.schema.json
# A cluster behind a tier of two HAProxy machines. docs/ingress.md has every setting.
config:
  backend: openstack
  image: debian-12
  allowedCidrs: [198.51.100.0/24]
  openstack: { externalNetwork: public }
  nodeGroups:
    control: { role: control-plane, nodes: 1, flavor: medium }
    workers: { role: worker, nodes: 2, flavor: large }
  # Changes to the routes are pushed through it.
  bastion: { flavor: small }
  ingress:
    flavor: small
    zones: [az1, az2]
    routes:
      # Add `tls: generate`, or a certificate for this host, to serve it over HTTPS.
      - { host: shop.example.org, group: workers, port: 30080, sticky: cookie, healthCheckPath: /healthz }
      - { host: shop.example.org, path: /api, group: workers, port: 30081, rateLimit: { requests: 50 } }
      - { host: shop.example.org, path: /admin, group: workers, port: 30080, allowedCidrs: [198.51.100.0/24] }
      # The cluster's own ingress controller ends TLS for these.
      - { host: "*.apps.example.org", tls: passthrough, group: workers, port: 30443 }
      # Servers outside the cluster.
      - { host: wiki.example.org, addresses: [10.30.0.5, 10.30.0.6], port: 8080 }
