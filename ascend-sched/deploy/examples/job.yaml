# Two whole nodes or nothing. Ranks are the Job's indexes, and the rank table appears in
# /ranks/hccl.json once both pods are bound. If a chip fails, both pods start again.
apiVersion: v1
kind: ConfigMap
metadata: {name: rings-config-train}
data:
  hccl.json: '{"status":"initializing"}'
---
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  # An eviction is not the job's fault.
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template:
    metadata:
      labels: {fault-scheduling: grace}
      annotations:
        scheduling.k8s.io/group-name: train
        ascend-sched/gang-size: "2"
    spec:
      schedulerName: ascend-sched
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sh, -c, "until grep completed $RANK_TABLE_FILE; do sleep 1; done"]
          env:
            - {name: RANK_TABLE_FILE, value: /ranks/hccl.json}
          volumeMounts:
            - {name: ranks, mountPath: /ranks}
          resources:
            limits: {huawei.com/Ascend910: 8}
      volumes:
        - name: ranks
          configMap: {name: rings-config-train}
