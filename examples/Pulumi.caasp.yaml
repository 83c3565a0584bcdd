# yaml-language-server: $schema=../stack.schema.json
# The layout of SUSE's libvirt module for CaaS Platform: a /22 with the balancer at host 256, masters from
# host 512 and workers from host 768. Copy this file beside Pulumi.yaml, and name your own image.
config:
  backend: libvirt
  image: ./SLES15-JeOS.x86_64-OpenStack-Cloud.qcow2
  network:
    cidr: 10.17.0.0/22
  libvirt:
    virtualAddress: 10.17.1.0
    # The balancer needs HAProxy 2.4, which the SLES releases of CaaS Platform lack.
    balancer:
      image: https://cloud.debian.org/images/cloud/bookworm/latest/debian-12-genericcloud-amd64.qcow2
      cpus: 1
      memoryMiB: 4096
      diskGiB: 24
  nodeGroups:
    master:
      role: control-plane
      nodes: 1
      firstAddress: 10.17.2.0
      cpus: 2
      memoryMiB: 4096
      diskGiB: 24
      userData: "#cloud-config\npackages: [nfs-client]"
    worker:
      role: worker
      nodes: 2
      firstAddress: 10.17.3.0
      cpus: 2
      memoryMiB: 4096
      diskGiB: 24
      userData: "#cloud-config\npackages: [nfs-client]"
  machines:
    user: sles
    timezone: Etc/UTC
    ntp: [0.suse.pool.ntp.org, 1.suse.pool.ntp.org]
  # sshKeys: [ssh-ed25519 AAAA… you@example.org]
  #
  # Registration codes and the console password are secrets:
  #   pulumi config set --secret --path machines.registration.code
  #   pulumi config set --secret --path 'machines.registration.products["caasp/4.0/x86_64"].code'
  #   pulumi config set --secret --path machines.password
