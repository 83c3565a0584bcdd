name: kube-foundation
description: What a Kubernetes cluster stands on, on OpenStack or libvirt
runtime: nodejs
# Without this line Pulumi would run the library, which declares nothing.
main: index.ts
options:
  # Without this line a run would trust the state, and report success over a machine that is off or gone.
  refresh: always
