# yaml-language-server: $schema=../stack.schema.json
# The layout of APPUiO's module for OpenShift on STACKIT. This backend has not run on the real cloud: read
# docs/stackit.md first. Write your own project and image, and set openshift.ca and openshift.bootstrapUrl as
# Pulumi.openshift.yaml shows.
config:
  stackit:enableBetaResources: true
  backend: stackit
  distribution: openshift
  stackit: { projectId: 11111111-1111-4111-8111-111111111111, region: eu01 }
  image: 22222222-2222-4222-8222-222222222222
  allowedCidrs: [198.51.100.0/24]
  network: { cidr: 172.18.200.0/24 }
  api:
    monitor: { intervalSeconds: 3, timeoutSeconds: 3, healthyThreshold: 10, unhealthyThreshold: 10 }
  nodeGroups:
    bootstrap: { role: bootstrap, nodes: 1, flavor: g2i.4, diskGiB: 128, firstAddress: 172.18.200.10 }
    master: { role: control-plane, nodes: 3, flavor: g2i.4, diskGiB: 100 }
    infra: { role: infra, nodes: 4, flavor: g2i.4, diskGiB: 100 }
    worker: { role: worker, nodes: 3, flavor: g2i.4, diskGiB: 100 }
  dns: { zone: ocp.example.org }
