apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: upwell
spec:
  env:
    - {parameter: username, name: UPWELL_KAFKA_USERNAME}
  secretTargetRef:
    - {parameter: password, name: upwell, key: password}
    - {parameter: ca, name: upwell-cluster-ca-cert, key: ca.crt}
