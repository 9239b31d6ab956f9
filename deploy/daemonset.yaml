# A recorder and its page on each node. docs/kubernetes.md describes it.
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
  # With a surge, a pod's successor starts while that pod still records, even after a deletion.
  updateStrategy:
    rollingUpdate:
      maxSurge: 10%
      maxUnavailable: 0
  # A successor that cannot start fails within this time, and so replaces nothing.
  minReadySeconds: 10
  template:
    metadata:
      labels:
        app.kubernetes.io/name: flamelog
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      # For preStop, and for the 40 s that the last drain may wait for names and for the disk.
      terminationGracePeriodSeconds: 75
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      securityContext:
        seccompProfile:
          type: RuntimeDefault
        # Under SELinux, an ordinary container cannot use the node's folders.
        seLinuxOptions:
          type: spc_t
      containers:
        - name: record
          image: localhost/flamelog
          imagePullPolicy: IfNotPresent
          args:
            - record
            - --standby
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
          lifecycle:
            # It records on while its successor gets ready.
            preStop:
              sleep: { seconds: 30 }
          resources:
            # On a full node it gets no more than it requests. It needs about 1m for each CPU.
            requests: { cpu: 100m, memory: 128Mi }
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
              add:
                - BPF
                - PERFMON
                - SYSLOG
                - SYS_PTRACE
                - DAC_READ_SEARCH
                - CHECKPOINT_RESTORE
                - SETUID
                - SETGID
                # Only for Linux 5.10, to lift the limit on locked memory.
                - SYS_RESOURCE
                # Only for perf_event_paranoid above 2, and for CRI-O's seccomp profile.
                - SYS_ADMIN
          volumeMounts:
            - { name: archive, mountPath: /var/lib/flamelog }
            - { name: cache, mountPath: /var/cache/flamelog }
            - { name: cgroups, mountPath: /host/cgroup, readOnly: true }
            # The runtime masks the container's own copies of these two.
            - { name: interrupts, mountPath: /host/proc/interrupts, readOnly: true }
            - { name: cpus, mountPath: /host/sys/devices/system/cpu, readOnly: true }
            - { name: pod-logs, mountPath: /var/log/pods, readOnly: true }
            - { name: container-logs, mountPath: /var/log/containers, readOnly: true }

        # It listens on the pod's loopback, which only `kubectl port-forward` reaches.
        - name: page
          image: localhost/flamelog
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --workers=1
            - --query-memory=256M
          resources:
            requests: { cpu: 5m, memory: 32Mi }
            # For one query, /metrics beside it, and their answers.
            limits: { cpu: 500m, memory: 640Mi }
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            # The archive's group, which may only read it.
            runAsGroup: 0
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: archive, mountPath: /var/lib/flamelog, readOnly: true }
      volumes:
        - name: archive
          hostPath: { path: /var/lib/flamelog, type: DirectoryOrCreate }
        - name: cache
          hostPath: { path: /var/cache/flamelog, type: DirectoryOrCreate }
        - name: cgroups
          hostPath: { path: /sys/fs/cgroup, type: Directory }
        - name: interrupts
          hostPath: { path: /proc/interrupts, type: File }
        - name: cpus
          hostPath: { path: /sys/devices/system/cpu, type: Directory }
        - name: pod-logs
          hostPath: { path: /var/log/pods, type: Directory }
        - name: container-logs
          hostPath: { path: /var/log/containers, type: Directory }
