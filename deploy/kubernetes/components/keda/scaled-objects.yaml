# Both services commit only when a window closes, so the open window always counts as lag.
# Each threshold is just above a live five-minute window's records on four partitions.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: upwell-filter
spec:
  scaleTargetRef:
    name: upwell-filter
  minReplicaCount: 1
  maxReplicaCount: 4
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 900
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: UPWELL_KAFKA_BROKERS
        consumerGroup: upwell.filter
        topic: upwell.posts
        lagThreshold: "5000"
        offsetResetPolicy: earliest
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: upwell-packer
spec:
  scaleTargetRef:
    name: upwell-packer
  minReplicaCount: 1
  maxReplicaCount: 4
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 900
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: UPWELL_KAFKA_BROKERS
        consumerGroup: upwell.packer
        topic: upwell.clean
        lagThreshold: "20000"
        offsetResetPolicy: earliest
