runtime: nodejs
description: Keeps Kubernetes clusters on OpenStack closed and redundant
