# What differs between the services. The rest is in every-pod.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: upwell-listener
spec:
  # A new listener fences the old one, which would restart and fence it in turn.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: {app.kubernetes.io/component: listener}
  template:
    metadata:
      labels: {app.kubernetes.io/component: listener}
    spec:
      containers:
        - name: upwell
          args: [serve, listener]
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: upwell-filter
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: filter}
  template:
    metadata:
      labels: {app.kubernetes.io/component: filter}
    spec:
      containers:
        - name: upwell
          args: [serve, filter]
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: upwell-packer
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: packer}
  template:
    metadata:
      labels: {app.kubernetes.io/component: packer}
    spec:
      containers:
        - name: upwell
          args: [serve, packer]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: upwell-ranker
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: ranker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: ranker}
    spec:
      containers:
        - name: upwell
          args: [serve, ranker]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: upwell-dtw
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: dtw}
  template:
    metadata:
      labels: {app.kubernetes.io/component: dtw}
    spec:
      containers:
        - name: upwell
          args: [serve, dtw]
          resources:
            requests: {cpu: 50m, memory: 512Mi}
            limits: {memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: upwell-board
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: board}
  template:
    metadata:
      labels: {app.kubernetes.io/component: board}
    spec:
      containers:
        - name: upwell
          args: [serve, board]
          ports:
            - name: board
              containerPort: 8080
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 1Gi}
