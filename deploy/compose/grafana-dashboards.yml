apiVersion: 1
providers:
  - name: botcanary
    type: file
    options: {path: /etc/grafana/dashboards}
