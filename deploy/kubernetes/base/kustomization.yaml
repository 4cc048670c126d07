# Upwell on a Kafka that you already run. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: upwell
labels:
  - pairs:
      app.kubernetes.io/name: upwell
    includeSelectors: true
resources:
  - deployments.yaml
  - services.yaml
  - disruption-budgets.yaml
  - network-policies.yaml
patches:
  - path: every-pod.yaml
    target:
      kind: Deployment
configMapGenerator:
  - name: upwell-settings
    literals:
      - UPWELL_KAFKA_BROKERS=kafka.kafka.svc:9092
      - UPWELL_SOURCE=bluesky
      - UPWELL_WINDOW=5m
      - UPWELL_METRICS_HOST=0.0.0.0
      - UPWELL_METRICS_PORT=9464
      - UPWELL_BOARD_HOST=0.0.0.0
      - UPWELL_BOARD_NAMES=upwell-board
      - UPWELL_BOARD_PORT=8080
