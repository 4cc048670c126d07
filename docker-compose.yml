# The board is at http://localhost:8080 and Grafana at http://localhost:3000. See docs/deploy.md.
name: upwell

x-settings: &settings
  UPWELL_KAFKA_BROKERS: kafka:19092
  # Each source has topics of its own, so the demo's invented posts never mix with real ones.
  # Upwell reads the commas of a list as hyphens: the topics of bluesky,x are upwell-bluesky-x.*.
  UPWELL_TOPIC_PREFIX: ${UPWELL_TOPIC_PREFIX:-upwell${UPWELL_SOURCE:+-${UPWELL_SOURCE}}}
  UPWELL_WINDOW: ${UPWELL_WINDOW:-1m}
  UPWELL_METRICS_HOST: 0.0.0.0
  UPWELL_METRICS_PORT: "9464"
  # Passed on only if set.
  UPWELL_LANGUAGES:
  UPWELL_RETENTION:

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-service: &service
  <<: *confined
  image: upwell:local
  pull_policy: never
  environment: *settings
  read_only: true
  tmpfs: [/tmp]
  stop_grace_period: 15s
  depends_on:
    kafka:
      condition: service_healthy
  healthcheck:
    test:
      - CMD
      - python
      - -ISc
      - |
        import os, urllib.request as web
        for probe in "healthz", "readyz":
            web.build_opener(web.ProxyHandler({})).open(f"http://127.0.0.1:{os.environ['UPWELL_METRICS_PORT']}/{probe}")
    interval: 10s
    timeout: 5s
    start_period: 3m

services:
  kafka:
    <<: *confined
    image: apache/kafka:4.3.1
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: SERVICES
      KAFKA_LISTENERS: SERVICES://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: SERVICES://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: SERVICES:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:19092", --list]
      interval: 15s
      timeout: 15s
      start_period: 2m

  listener:
    <<: *service
    # The image is built once, here, for all six.
    build:
      context: .
      dockerfile: deploy/Dockerfile
    pull_policy: build
    command: [serve, listener]
    environment:
      <<: *settings
      UPWELL_SOURCE: ${UPWELL_SOURCE:-demo}
      # Passed on only if set.
      UPWELL_MASTODON_URL:
      UPWELL_MASTODON_TOKEN:
      UPWELL_X_TOKEN:

  filter:
    <<: *service
    command: [serve, filter]

  packer:
    <<: *service
    command: [serve, packer]

  ranker:
    <<: *service
    command: [serve, ranker]

  dtw:
    <<: *service
    command: [serve, dtw]

  board:
    <<: *service
    command: [serve, board]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      <<: *settings
      UPWELL_BOARD_HOST: 0.0.0.0
      UPWELL_BOARD_PORT: "8080"

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.13.2
    # The stories' metrics hold their headlines, which are post text.
    command: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus, "--storage.tsdb.retention.time=${UPWELL_RETENTION:-7d}"]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, promtool, query, instant, "http://127.0.0.1:9090", "1"]
      interval: 10s
      start_period: 1m

  grafana:
    <<: *confined
    # From 13.2 on, the Prometheus data source is a plugin. Check that it loads without a download before upgrading.
    image: grafana/grafana:13.1.3
    ports: ["127.0.0.1:3000:3000"]
    environment:
      # Anyone who can reach the port may look. There is no account to log in to.
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      # Nothing is downloaded or reported.
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/bursts.json
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus:
        condition: service_healthy
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 2m

volumes:
  kafka:
  prometheus:
  grafana:
