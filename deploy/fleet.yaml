# Sends every node's minutes to ClickHouse, and serves one page for them all. It goes beside
# daemonset.yaml, and docs/kubernetes.md says how to make its config map and secrets. Each user has
# a secret of its own, since a node can read the whole of any secret that its pods mount.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: flamelog-ship
  namespace: flamelog
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: flamelog-ship
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: flamelog-ship
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      securityContext:
        # The kubelet makes the state's folder for root alone. This root has no capability.
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
        # Under SELinux, an ordinary container cannot use the node's folders.
        seLinuxOptions:
          type: spc_t
      containers:
        - name: ship
          image: localhost/flamelog
          imagePullPolicy: IfNotPresent
          args:
            - ship
            - --clickhouse=$(URL)
            - --credentials=/etc/flamelog/credentials
            - --state=/var/lib/flamelog-ship
          env:
            - name: URL
              valueFrom:
                configMapKeyRef: { name: flamelog-fleet, key: url }
          resources:
            requests: { cpu: 10m, memory: 64Mi }
            limits: { cpu: 500m, memory: 512Mi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: archive, mountPath: /var/lib/flamelog, readOnly: true }
            - { name: state, mountPath: /var/lib/flamelog-ship }
            - { name: credentials, mountPath: /etc/flamelog, readOnly: true }
      volumes:
        - name: archive
          hostPath: { path: /var/lib/flamelog, type: DirectoryOrCreate }
        # It outlives the pod, or each new shipper would send the whole archive again.
        - name: state
          hostPath: { path: /var/lib/flamelog-ship, type: DirectoryOrCreate }
        - name: credentials
          secret: { secretName: flamelog-shipper, defaultMode: 0440 }
---
# It makes the tables, loads what was sent, rolls it up and expires it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: flamelog-maintain
  namespace: flamelog
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: flamelog-maintain
  template:
    metadata:
      labels:
        app.kubernetes.io/name: flamelog-maintain
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: maintain
          image: localhost/flamelog
          imagePullPolicy: IfNotPresent
          args:
            - maintain
            - --clickhouse=$(URL)
            - --credentials=/etc/flamelog/credentials
          env:
            - name: URL
              valueFrom:
                configMapKeyRef: { name: flamelog-fleet, key: url }
          resources:
            requests: { cpu: 100m, memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: credentials, mountPath: /etc/flamelog, readOnly: true }
      volumes:
        - name: credentials
          secret: { secretName: flamelog-maintainer, defaultMode: 0440 }
---
# It listens on the pod's loopback, which only `kubectl port-forward` reaches.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: flamelog-fleet
  namespace: flamelog
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: flamelog-fleet
  template:
    metadata:
      labels:
        app.kubernetes.io/name: flamelog-fleet
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: page
          image: localhost/flamelog
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --clickhouse=$(URL)
            - --credentials=/etc/flamelog/credentials
            - --workers=2
          env:
            - name: URL
              valueFrom:
                configMapKeyRef: { name: flamelog-fleet, key: url }
          resources:
            requests: { cpu: 50m, memory: 256Mi }
            # For two queries of 1 GiB, /metrics beside them, and their answers.
            limits: { memory: 3584Mi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: credentials, mountPath: /etc/flamelog, readOnly: true }
      volumes:
        - name: credentials
          secret: { secretName: flamelog-reader, defaultMode: 0440 }
