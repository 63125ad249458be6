# The whole chain on one machine, watching the demo bot. See docs/deployment.md.
# Every port is on loopback, since Prometheus and Alertmanager have no login.
name: botcanary

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}  # the default driver never rotates

x-ours: &ours
  <<: *confined
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  read_only: true
  tmpfs: [/tmp]

services:
  demo-bot:
    <<: *ours
    command: [demo, --bot-only, 0.0.0.0, --bot-port, "9754"]
    ports: ["127.0.0.1:9754:9754"]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 9754))"]
      interval: 5s

  botcanary:
    <<: *ours
    depends_on:
      demo-bot: {condition: service_healthy}
    environment:
      OPERATOR_TOKEN: ${OPERATOR_TOKEN:?put it in deploy/compose/.env; see docs/deployment.md}
    ports: ["127.0.0.1:9753:9753"]
    stop_grace_period: 1m  # for teardowns and the last alerts
    volumes:
      # Folders, because a mounted file does not follow an editor that replaces it.
      - ./botcanary:/etc/botcanary:ro
      - ../../suites:/srv/suites:ro
      - botcanary:/var/lib/botcanary

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.external-url=http://127.0.0.1:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus

  alertmanager:
    <<: *confined
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.external-url=http://127.0.0.1:9093
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ../prometheus/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager

  grafana:
    <<: *confined
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?put it in deploy/compose/.env; see docs/deployment.md}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/botcanary.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana-datasource.yml:/etc/grafana/provisioning/datasources/botcanary.yml:ro
      - ./grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/botcanary.yml:ro
      - ../grafana/botcanary.json:/etc/grafana/dashboards/botcanary.json:ro
      - grafana:/var/lib/grafana

volumes:
  alertmanager:
  botcanary:
  grafana:
  prometheus:
