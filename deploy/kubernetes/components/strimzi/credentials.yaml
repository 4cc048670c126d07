# Strimzi makes both Secrets.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: upwell
          volumeMounts:
            - {name: kafka-ca, mountPath: /etc/upwell/ca, readOnly: true}
            - {name: kafka-user, mountPath: /etc/upwell/user, readOnly: true}
      volumes:
        - name: kafka-ca
          secret:
            secretName: upwell-cluster-ca-cert
        - name: kafka-user
          secret:
            secretName: upwell
