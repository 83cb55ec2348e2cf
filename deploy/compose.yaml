# A first look, on this machine only: the password and the token are public, and nothing outlasts "down --volumes".
#   docker compose -f deploy/compose.yaml up --build
name: tieout

x-tieout: &tieout
  build: {context: .., dockerfile: deploy/Dockerfile}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  environment:
    TIEOUT_KAFKA_BROKERS: kafka:19092
    TIEOUT_CLICKHOUSE_DSN: clickhouse://tieout:first-look@clickhouse:9000/tieout
    TIEOUT_LOG_FORMAT: text
    TIEOUT_ACCESS_TOKENS: first-look:resolver:first-look-at-the-console
  depends_on:
    kafka: {condition: service_healthy}
    clickhouse: {condition: service_healthy}

services:
  tieout:
    <<: *tieout
    ports: [127.0.0.1:8080:8080]
    stop_grace_period: 30s
    restart: on-failure

  # Publishes an order that was paid twice, so that there is something to see.
  example:
    <<: *tieout
    command: [import, /example.jsonl]
    volumes: [../docs/example.jsonl:/example.jsonl:ro]

  kafka:
    image: docker.io/apache/kafka:4.1.0
    ports: [127.0.0.1:9092:9092]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  clickhouse:
    image: docker.io/clickhouse/clickhouse-server:26.7
    ports: [127.0.0.1:8123:8123]
    environment:
      CLICKHOUSE_USER: tieout
      CLICKHOUSE_PASSWORD: first-look
    ulimits: {nofile: 262144}
    volumes: [clickhouse:/var/lib/clickhouse]
    healthcheck:
      # By its name, since the image first runs a server that listens only on loopback.
      test: [CMD, clickhouse-client, --host, clickhouse, --user, tieout, --password, first-look, --query, SELECT 1]
      interval: 3s
      retries: 40

  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    ports: [127.0.0.1:9090:9090]
    volumes:
      - ./compose/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./helm/tieout/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro

  grafana:
    image: docker.io/grafana/grafana:12.2.0
    ports: [127.0.0.1:3000:3000]
    environment:
      GF_SECURITY_ADMIN_USER: tieout
      GF_SECURITY_ADMIN_PASSWORD: first-look
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/money.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./compose/grafana-datasources.yaml:/etc/grafana/provisioning/datasources/tieout.yaml:ro
      - ./compose/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/tieout.yaml:ro
      - ./helm/tieout/files/dashboards:/etc/grafana/dashboards:ro

volumes:
  kafka:
  clickhouse:
