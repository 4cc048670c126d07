apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: upwell
  labels:
    strimzi.io/cluster: upwell
spec:
  authentication:
    type: scram-sha-512
  authorization:
    type: simple
    acls:
      - resource: {type: topic, name: upwell, patternType: prefix}
        operations: [AlterConfigs, Create, Delete, Describe, DescribeConfigs, Read, Write]
      - resource: {type: group, name: upwell, patternType: prefix}
        operations: [Describe, Read]
      - resource: {type: transactionalId, name: upwell, patternType: prefix}
        operations: [Describe, Write]
