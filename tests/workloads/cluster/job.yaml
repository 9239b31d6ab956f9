# It ends after five seconds of CPU time.
apiVersion: batch/v1
kind: Job
metadata: { name: invoices, namespace: shop }
spec:
  template:
    spec:
      restartPolicy: Never
      securityContext: { runAsUser: 1004, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: batch
          image: localhost/shop:1
          command: [/spinner, "5"]
