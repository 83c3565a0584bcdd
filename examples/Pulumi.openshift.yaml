# yaml-language-server: $schema=../stack.schema.json
# For OpenShift on user-provisioned infrastructure. Give the nodes the installer's configuration with
#   jq -r '.ignition.security.tls.certificateAuthorities[0].source' master.ign | cut -d, -f2 | base64 -d |
#     pulumi config set --path openshift.ca
#   pulumi config set --secret --path openshift.bootstrapUrl
# and remove the bootstrap group once `openshift-install wait-for bootstrap-complete` has returned.
config:
  backend: openstack
  distribution: openshift
  image: rhcos
  allowedCidrs: [198.51.100.0/24]
  openstack: { externalNetwork: public }
  network: { cidr: 172.18.200.0/24 }
  nodeGroups:
    bootstrap: { role: bootstrap, nodes: 1, flavor: large, diskGiB: 128, firstAddress: 172.18.200.10 }
    master: { role: control-plane, nodes: 3, flavor: large, diskGiB: 100 }
    infra: { role: infra, nodes: 4, flavor: large, diskGiB: 100 }
    worker: { role: worker, nodes: 3, flavor: large, diskGiB: 100 }
  dns: { zone: ocp.example.org }
