# A recorder, a shipper and /metrics on each node. docs/kubernetes.md says what to fill in.
apiVersion: v1
kind: Namespace
metadata:
  name: flamelog
  labels:
    # For the host's PIDs, its folders and the recorder's capabilities.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: flamelog
  namespace: flamelog
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: flamelog
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: flamelog
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: record
          image: flamelog:latest
          imagePullPolicy: IfNotPresent
          args:
            - record
            - --host=$(NODE_NAME)
            - --label=node=$(NODE_NAME)
            - --max-cpu=1%
            - --max-memory=256M
            - --keep=7d
            - --max-size=5G
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            requests: { cpu: 20m, memory: 128Mi }
            # Indexing runs in processes of its own. One that passes the limit ends the container.
            limits: { cpu: "1", memory: 3Gi }
          securityContext:
            # Kubernetes gives no other user any capability.
            runAsUser: 0
            runAsGroup: 0
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            # The default profile keeps it from other containers' /proc/PID/map_files.
            appArmorProfile:
              type: Unconfined
            capabilities:
              drop: [ALL]
              # Only Linux 5.10 needs SYS_RESOURCE, to lift the limit on locked memory.
              add: [BPF, PERFMON, SYSLOG, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE, SETUID, SETGID, SYS_RESOURCE]
          volumeMounts:
            - { name: archive, mountPath: /var/lib/flamelog }
            - { name: cache, mountPath: /var/cache/flamelog }
            - { name: cgroups, mountPath: /host/cgroup, readOnly: true }
            - { name: pod-logs, mountPath: /var/log/pods, readOnly: true }
            - { name: container-logs, mountPath: /var/log/containers, readOnly: true }

        - name: ship
          image: flamelog:latest
          imagePullPolicy: IfNotPresent
          args:
            - ship
            - --clickhouse=https://clickhouse.example.com:8443
            - --credentials=/etc/flamelog/clickhouse
          resources:
            requests: { cpu: 10m, memory: 64Mi }
            limits: { cpu: 500m, memory: 512Mi }
          securityContext: &reader
            runAsNonRoot: true
            runAsUser: 65532
            # The archive's group, which may only read it.
            runAsGroup: 0
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts: &readable
            - { name: archive, mountPath: /var/lib/flamelog, readOnly: true }
            - { name: secrets, mountPath: /etc/flamelog, readOnly: true }

        - name: metrics
          image: flamelog:latest
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --listen=:8099
            - --token-file=/etc/flamelog/token
            - --workers=1
            - --query-memory=256M
          ports:
            - { name: http, containerPort: 8099 }
          resources:
            requests: { cpu: 5m, memory: 32Mi }
            # For one query, /metrics beside it, and their answers.
            limits: { cpu: 500m, memory: 640Mi }
          securityContext: *reader
          volumeMounts: *readable
      volumes:
        - name: archive
          hostPath: { path: /var/lib/flamelog, type: DirectoryOrCreate }
        - name: cache
          hostPath: { path: /var/cache/flamelog, type: DirectoryOrCreate }
        - name: cgroups
          hostPath: { path: /sys/fs/cgroup, type: Directory }
        - name: pod-logs
          hostPath: { path: /var/log/pods, type: Directory }
        - name: container-logs
          hostPath: { path: /var/log/containers, type: Directory }
        - name: secrets
          secret: { secretName: flamelog, defaultMode: 0440 }
