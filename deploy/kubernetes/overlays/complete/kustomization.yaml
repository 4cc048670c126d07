# All three components, with KEDA logged in to Strimzi's Kafka.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: upwell
resources:
  - ../../base
  - keda-login.yaml
components:
  - ../../components/strimzi
  - ../../components/keda
  - ../../components/servicemonitor
patches:
  - target:
      kind: ScaledObject
    patch: |
      - {op: add, path: /spec/triggers/0/authenticationRef, value: {name: upwell}}
      - {op: add, path: /spec/triggers/0/metadata/sasl, value: scram_sha512}
      - {op: add, path: /spec/triggers/0/metadata/tls, value: enable}
