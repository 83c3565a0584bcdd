name: kube-foundation
description: What a Kubernetes cluster stands on, on OpenStack or libvirt
runtime:
  name: nodejs
  # Pulumi's SDK maps a stack trace to its sources for every property of every resource. See docs/performance.md.
  options: { nodeargs: --stack-trace-limit=1 }
# Without this line Pulumi would run the library, which declares nothing.
main: index.ts
