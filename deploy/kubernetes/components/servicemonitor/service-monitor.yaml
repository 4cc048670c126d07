apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: upwell
  labels:
    # kube-prometheus-stack selects only the ServiceMonitors that carry the name of its Helm release.
    release: kube-prometheus-stack
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: upwell}
  jobLabel: app.kubernetes.io/name
  endpoints:
    - port: metrics
      interval: 10s
      # The operator's own `service` label would displace the metrics'.
      honorLabels: true
      relabelings:
        - sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: component
