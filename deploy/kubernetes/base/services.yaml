apiVersion: v1
kind: Service
metadata:
  name: upwell-board
spec:
  selector: {app.kubernetes.io/component: board}
  ports:
    - name: board
      port: 8080
      targetPort: board
---
apiVersion: v1
kind: Service
metadata:
  name: upwell-metrics
spec:
  clusterIP: None
  # Scrape a service before it is ready too, since one that is recovering is the most worth watching.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: upwell}
  ports:
    - name: metrics
      port: 9464
      targetPort: metrics
