# Every node runs k3s with its own containerd. With --docker or another runtime, use no preset.
hostPaths:
  runtime: /run/k3s
