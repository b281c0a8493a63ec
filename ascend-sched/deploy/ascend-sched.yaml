# A stock kube-scheduler named ascend-sched, with the extender as its sidecar on loopback.
# Build the image from the Dockerfile beside this file, and name it below.
apiVersion: v1
kind: ServiceAccount
metadata: {name: ascend-sched, namespace: kube-system}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ascend-sched, namespace: kube-system}
data:
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    clientConnection:
      qps: 1000
      burst: 1000
    leaderElection:
      leaderElect: true
      resourceNamespace: kube-system
      resourceName: ascend-sched-scheduler
    # A gang's members are refused until all are known, and must come back at once when woken.
    podInitialBackoffSeconds: 1
    podMaxBackoffSeconds: 1
    # A sample of the nodes would often leave out the planned one.
    percentageOfNodesToScore: 100
    profiles:
      - schedulerName: ascend-sched
        pluginConfig:
          - name: DefaultPreemption
            args: {minCandidateNodesPercentage: 100}
    extenders:
      - urlPrefix: http://127.0.0.1:8888
        filterVerb: filter
        prioritizeVerb: prioritize
        bindVerb: bind
        preemptVerb: preempt
        # Worth 100 points, so that a pod's own preferences (200) outweigh packing.
        weight: 1
        nodeCacheCapable: true
        httpTimeout: 60s
        ignorable: false
        # No managedResources: a pod that asks for NPUs by a name not listed there would be bound with no chips.
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ascend-sched, namespace: kube-system}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: ascend-sched}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ascend-sched}
    spec:
      serviceAccountName: ascend-sched
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: ascend-sched}
      containers:
        - name: kube-scheduler
          # Keep this at your cluster's minor version.
          image: registry.k8s.io/kube-scheduler:v1.34.3
          command:
            - kube-scheduler
            - --config=/etc/ascend-sched/scheduler.yaml
            # A preemptor that fits no node by count cannot be woken, so it must come back by itself.
            - --pod-max-in-unschedulable-pods-duration=30s
          volumeMounts:
            - {name: config, mountPath: /etc/ascend-sched, readOnly: true}
          livenessProbe:
            httpGet: {path: /livez, port: 10259, scheme: HTTPS}
            initialDelaySeconds: 15
          resources:
            requests: {cpu: 200m, memory: 256Mi}
          securityContext:
            # No other container has this user, and the extender answers no other.
            runAsUser: 65533
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
        - name: extender
          image: ascend-sched:0.1.0
          args:
            - serve
            - --listen=127.0.0.1:8888
            - --caller-uid=65533
            - --metrics-listen=$(POD_IP):8889
            - --pod-name=$(POD_NAME)
            - --scheduler-lease=ascend-sched-scheduler
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            # On an IPv6 cluster, write [$(POD_IP)]:8889 above.
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: metrics, containerPort: 8889}
          # No readiness probe: a standby fails /readyz, which would stall a rolling update.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 200Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: config
          configMap: {name: ascend-sched}
---
# What any kube-scheduler needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ascend-sched-kube-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"}
subjects: [{kind: ServiceAccount, name: ascend-sched, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ascend-sched-volume-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler"}
subjects: [{kind: ServiceAccount, name: ascend-sched, namespace: kube-system}]
---
# What the extender needs beyond that. It reads nodes, pods and budgets, binds, writes events and
# patches pods/status with the rights above.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: ascend-sched}
rules:
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
  # The Jobs of a JobSet tell how many pods it has.
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  # NodeD's reports. Only namespace mindx-dl is read, but a Role there would need it to exist.
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
  # Rank tables. Remove this rule if an operator writes yours.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ascend-sched}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ascend-sched}
subjects: [{kind: ServiceAccount, name: ascend-sched, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ascend-sched, namespace: kube-system}
rules:
  # The device plugin's reports, and kube-scheduler's extension-apiserver-authentication.
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ascend-sched, ascend-sched-scheduler]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ascend-sched, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ascend-sched}
subjects: [{kind: ServiceAccount, name: ascend-sched, namespace: kube-system}]
---
# RBAC cannot grant by name prefix, so this narrows the right to patch ConfigMaps to rank tables.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: ascend-sched}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}
  matchConditions:
    - name: ascend-sched
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:ascend-sched'
  validations:
    - expression: request.name.startsWith('rings-config-')
      message: ascend-sched may change only rings-config-* ConfigMaps
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: ascend-sched}
spec: {policyName: ascend-sched, validationActions: [Deny]}
---
# The device plugin hands out whichever chips a pod's annotations name, so tenants must not write them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: ascend-sched-annotations}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pods, pods/status, pods/binding, bindings]
  matchConditions:
    # The device plugin's accounts are those of Huawei's manifests. Add yours if it differs.
    - name: neither-ascend-sched-nor-the-device-plugin
      expression: >-
        !(request.userInfo.username in [
          'system:serviceaccount:kube-system:ascend-sched',
          'system:serviceaccount:kube-system:ascend-device-plugin-sa',
          'system:serviceaccount:kube-system:ascend-device-plugin-sa-910',
          'system:serviceaccount:kube-system:ascend-device-plugin-sa-310p'
        ])
  variables:
    - name: now
      expression: object.metadata.?annotations.orValue({})
    - name: before
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
    # Add to this list each name that the extender gets with --resource.
    - name: changed
      expression: >-
        (variables.now.map(key, key) + variables.before.map(key, key)).filter(key,
          (key.matches('^huawei[.]com/(?i)(ascend|npu)') || key in [
            'huawei.com/kltDev',
            'ascend.kubectl.kubernetes.io/ascend-910-configuration',
            'ascend.kubectl.kubernetes.io/ascend-npu-configuration',
            'predicate-time',
            'distributed-job',
            'ascend-sched/plan',
            'ascend-sched/woken'
          ]) && variables.now[?key] != variables.before[?key])
    # A copy of a running NPU pod is harmless if we are yet to bind it, since we write these again.
    - name: copy
      expression: >-
        request.operation == 'CREATE' && request.kind.kind == 'Pod' &&
        dyn(object).spec.?nodeName.orValue('') == '' && dyn(object).spec.schedulerName == 'ascend-sched' &&
        dyn(object).spec.containers.exists(c, c.?resources.?limits.orValue({}).exists(name,
          name.matches('^huawei[.]com/(?i)(ascend|npu)[^.]*$') && !name.matches('-[0-9]+c$') &&
          c.resources.limits[name] != '0'))
  validations:
    # Whoever may bind pods in every namespace is a scheduler, such as Volcano, or an administrator.
    - expression: >-
        size(variables.changed) == 0 || variables.copy ||
        authorizer.group('').resource('pods').subresource('binding').check('create').allowed()
      messageExpression: "'annotation ' + variables.changed[0] + ' is reserved for ascend-sched and the device plugin'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: ascend-sched-annotations}
spec: {policyName: ascend-sched-annotations, validationActions: [Deny]}
