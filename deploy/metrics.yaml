# Each node's /metrics on the pod network, behind a token. It goes beside daemonset.yaml, and
# docs/kubernetes.md says how to make its secret.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: flamelog-metrics
  namespace: flamelog
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: flamelog-metrics
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: flamelog-metrics
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        # The archive's group, which may only read it.
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
        # Under SELinux, an ordinary container cannot use the node's folders.
        seLinuxOptions:
          type: spc_t
      containers:
        - name: metrics
          image: localhost/flamelog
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
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: archive, mountPath: /var/lib/flamelog, readOnly: true }
            - { name: token, mountPath: /etc/flamelog, readOnly: true }
      volumes:
        - name: archive
          hostPath: { path: /var/lib/flamelog, type: DirectoryOrCreate }
        - name: token
          secret:
            secretName: flamelog
            items: [{ key: token, path: token }]
            defaultMode: 0440
