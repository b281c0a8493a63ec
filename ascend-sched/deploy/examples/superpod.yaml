# Four A3 nodes in two blocks of 32 chips. Ranks 0 and 1 share a super-pod, as do 2 and 3.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: pretrain}
spec:
  replicas: 4
  # The default makes each pod wait for the one before it, so the gang would never be complete.
  podManagementPolicy: Parallel
  serviceName: pretrain
  selector:
    matchLabels: {app: pretrain}
  template:
    metadata:
      labels: {app: pretrain}
      annotations:
        scheduling.k8s.io/group-name: pretrain
        ascend-sched/gang-size: "4"
        sp-block: "32"
    spec:
      schedulerName: ascend-sched
      containers:
        - name: main
          image: busybox
          command: [sleep, "86400"]
          resources:
            limits: {huawei.com/Ascend910: 16}
