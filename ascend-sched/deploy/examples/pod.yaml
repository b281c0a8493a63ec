# Four chips that can reach each other, on whichever node loses least by it.
apiVersion: v1
kind: Pod
metadata: {name: four-chips}
spec:
  schedulerName: ascend-sched
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sh, -c, "echo $ASCEND_VISIBLE_DEVICES"]
      env:
        # Keeps two pods of one size from swapping chips when kubelet starts them out of order.
        - name: ASCEND_VISIBLE_DEVICES
          valueFrom: {fieldRef: {fieldPath: "metadata.annotations['huawei.com/Ascend910']"}}
      resources:
        limits: {huawei.com/Ascend910: 4}
