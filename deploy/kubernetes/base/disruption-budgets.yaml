# One replica of a service may be evicted at a time, even its only one: the work then waits in Kafka.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: upwell-listener
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: listener}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: upwell-filter
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: filter}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: upwell-packer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: packer}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: upwell-ranker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: ranker}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: upwell-dtw
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: dtw}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: upwell-board
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: board}
