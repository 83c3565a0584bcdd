runtime: nodejs
description: Keeps Kubernetes clusters on OpenStack and STACKIT closed and redundant
