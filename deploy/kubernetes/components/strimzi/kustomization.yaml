# A Kafka of three nodes, reached over TLS with SCRAM. The services create their own topics.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - kafka.yaml
  - user.yaml
patches:
  - path: credentials.yaml
    target:
      kind: Deployment
configMapGenerator:
  - name: upwell-settings
    behavior: merge
    literals:
      - UPWELL_KAFKA_BROKERS=upwell-kafka-bootstrap.upwell.svc:9093
      - UPWELL_KAFKA_CA=/etc/upwell/ca/ca.crt
      - UPWELL_KAFKA_USERNAME=upwell
      - UPWELL_KAFKA_PASSWORD_FILE=/etc/upwell/user/password
