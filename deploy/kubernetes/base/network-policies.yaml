# Whatever these do not allow is refused.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: upwell
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: upwell}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - port: 9464
  egress:
    # DNS
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    # Kafka
    - ports:
        - {port: 9092, endPort: 9098}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: upwell-listener
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: listener}
  policyTypes: [Egress]
  egress:
    # The live sources
    - ports:
        - port: 443
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: upwell-board
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: board}
  policyTypes: [Ingress, Egress]
  egress:
    # Bluesky's profiles, for the handles of the authors that it shows
    - ports:
        - port: 443
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {upwell/board: allowed}
      ports:
        - port: 8080
