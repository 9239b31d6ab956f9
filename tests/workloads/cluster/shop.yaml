# Three services that would each take a whole CPU, but for their limits.
apiVersion: v1
kind: Namespace
metadata: { name: shop }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: orders, namespace: shop }
spec:
  selector: { matchLabels: { app: orders } }
  template:
    metadata: { labels: { app: orders } }
    spec:
      securityContext: { runAsUser: 1001, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: java
          image: localhost/shop:1
          command: [/java/bin/java, -Xmx64m, -XX:TieredStopAtLevel=1, -cp, /, Spinner, "9999"]
          resources: { limits: { cpu: 120m } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: cart, namespace: shop }
spec:
  selector: { matchLabels: { app: cart } }
  template:
    metadata: { labels: { app: cart } }
    spec:
      securityContext: { runAsUser: 1002, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: python
          image: localhost/shop:1
          command: [/usr/bin/python3, -S, /spinner.py, plain, "9999"]
          resources: { limits: { cpu: 70m } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: search, namespace: shop }
spec:
  replicas: 2
  selector: { matchLabels: { app: search } }
  template:
    metadata: { labels: { app: search } }
    spec:
      securityContext: { runAsUser: 1003, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: go
          image: localhost/shop:1
          command: [/go-spinner, spin, "9999"]
          resources: { limits: { cpu: 50m } }
