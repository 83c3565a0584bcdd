# The `install` setting for the image of `libvirt-lab image-kubernetes`, on emulated processors.
version: 1.34.3
imageRegistry: lab.invalid
timeoutSeconds: 1800
kubeadm: |
  kind: InitConfiguration
  nodeRegistration:
    imagePullPolicy: Never
    ignorePreflightErrors: [NumCPU]
    kubeletExtraArgs: [{ name: housekeeping-interval, value: 55s }]
  patches: { directory: /etc/kubernetes/patches }
  skipPhases: [addon/coredns]
  timeouts:
    controlPlaneComponentHealthCheck: 15m
    kubeletHealthCheck: 10m
    kubernetesAPICall: 5m
    etcdAPICall: 10m
  ---
  kind: JoinConfiguration
  nodeRegistration:
    imagePullPolicy: Never
    ignorePreflightErrors: [NumCPU]
    kubeletExtraArgs: [{ name: housekeeping-interval, value: 55s }]
  patches: { directory: /etc/kubernetes/patches }
  timeouts:
    controlPlaneComponentHealthCheck: 15m
    kubeletHealthCheck: 10m
    kubernetesAPICall: 5m
    etcdAPICall: 10m
    tlsBootstrap: 15m
  ---
  kind: ClusterConfiguration
  encryptionAlgorithm: ECDSA-P256
  etcd:
    local:
      imageTag: 3.4.16
      extraArgs: [{ name: heartbeat-interval, value: "1000" }, { name: election-timeout, value: "10000" }]
  controllerManager:
    extraArgs: &long-lease
      - { name: leader-elect-lease-duration, value: 120s }
      - { name: leader-elect-renew-deadline, value: 100s }
      - { name: leader-elect-retry-period, value: 15s }
  scheduler: { extraArgs: *long-lease }
