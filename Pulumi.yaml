name: kube-foundation
description: What a Kubernetes cluster stands on, on OpenStack or libvirt
runtime: nodejs
# Without this line Pulumi would run the library, which declares nothing.
main: index.ts
