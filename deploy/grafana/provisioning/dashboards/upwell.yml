apiVersion: 1
providers:
  - name: Upwell
    type: file
    options:
      path: /etc/grafana/dashboards
