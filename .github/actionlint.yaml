self-hosted-runner:
  labels: [ascend-npu]
