# docker compose -f compose.yaml -f cluster.yaml up -d
# Two shards of two replicas each, and three Keepers. THIS HAS NOT BEEN RUN: see docs/guides/deploy.md#replicas.
# On one machine it survives nothing that a single ClickHouse does not. It shows what goes on which machine.

x-mounts:
  - &secrets secrets-clickhouse:/run/secrets/clickhouse:ro
  - &start ./clickhouse/start:/start:ro
  - &server ./clickhouse/server.xml:/etc/clickhouse-server/config.d/scits.xml:ro
  - &users ./clickhouse/users.xml:/etc/clickhouse-server/users.d/scits.xml:ro
  - &shards ./clickhouse/shards.xml:/etc/clickhouse-server/config.d/shards.xml:ro
  - &shard-users ./clickhouse/shard-users.xml:/etc/clickhouse-server/users.d/shards.xml:ro
  - &replicas ./clickhouse/replicas.xml:/etc/clickhouse-server/config.d/replicas.xml:ro
  - &keeper-settings ./clickhouse/keeper.xml:/etc/clickhouse-keeper/keeper_config.xml:ro

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "3" }

x-replica: &replica
  <<: *service
  image: &clickhouse-image clickhouse/clickhouse-server:26.7.5.10
  entrypoint: [sh, -c, . /run/secrets/clickhouse/hashes && exec sh /start]
  ulimits: { nofile: 262144 }
  stop_grace_period: 1m
  networks: [default, keepers]
  depends_on:
    secrets: { condition: service_completed_successfully }

x-keeper: &keeper
  <<: *service
  image: clickhouse/clickhouse-keeper:26.7.5.10
  networks: [keepers]

services:
  clickhouse:
    environment: { SCITS_SHARD: "1", SCITS_REPLICA: clickhouse }
    networks: [default, keepers]
    volumes: [*shards, *shard-users, *replicas]

  clickhouse-1b:
    <<: *replica
    environment: { CLICKHOUSE_SKIP_USER_SETUP: "1", SCITS_SHARD: "1", SCITS_REPLICA: clickhouse-1b }
    volumes: [clickhouse-1b:/var/lib/clickhouse, *secrets, *start, *server, *users, *shards, *shard-users, *replicas]

  clickhouse-2a:
    <<: *replica
    environment: { CLICKHOUSE_SKIP_USER_SETUP: "1", SCITS_SHARD: "2", SCITS_REPLICA: clickhouse-2a }
    volumes: [clickhouse-2a:/var/lib/clickhouse, *secrets, *start, *server, *users, *shards, *shard-users, *replicas]

  clickhouse-2b:
    <<: *replica
    environment: { CLICKHOUSE_SKIP_USER_SETUP: "1", SCITS_SHARD: "2", SCITS_REPLICA: clickhouse-2b }
    volumes: [clickhouse-2b:/var/lib/clickhouse, *secrets, *start, *server, *users, *shards, *shard-users, *replicas]

  keeper-1:
    <<: *keeper
    environment: { KEEPER_ID: "1" }
    volumes: [keeper-1:/var/lib/clickhouse, *keeper-settings]

  keeper-2:
    <<: *keeper
    environment: { KEEPER_ID: "2" }
    volumes: [keeper-2:/var/lib/clickhouse, *keeper-settings]

  keeper-3:
    <<: *keeper
    environment: { KEEPER_ID: "3" }
    volumes: [keeper-3:/var/lib/clickhouse, *keeper-settings]

  # Without these databases, the store does not start: those that it would make have no replicas.
  databases:
    <<: *service
    image: *clickhouse-image
    restart: "no"
    entrypoint:
      - sh
      - -c
      - |
        export CLICKHOUSE_PASSWORD=$$(cat /run/secrets/scits/SCITS_CLICKHOUSE_PASSWORD)
        for host in clickhouse clickhouse-1b clickhouse-2a clickhouse-2b; do
          [ -e /made/$$host ] && continue
          ask="clickhouse-client --host $$host --user scits"
          until $$ask --query 'SELECT 1' >/dev/null; do sleep 2; done
          $$ask --queries-file /unused.sql || exit 1
          until $$ask --queries-file /databases.sql; do sleep 2; done
          touch /made/$$host
        done
    volumes:
      - databases:/made
      - secrets-scits:/run/secrets/scits:ro
      - ./clickhouse/databases.sql:/databases.sql:ro
      - ./clickhouse/unused.sql:/unused.sql:ro
    depends_on:
      secrets: { condition: service_completed_successfully }

  scits:
    environment:
      SCITS_CLICKHOUSE_URL: http://scits@clickhouse:8123,http://scits@clickhouse-2a:8123
    depends_on:
      databases: { condition: service_completed_successfully }

  grafana:
    environment: { SCITS_DATABASE: scits_all }

# Keeper has no login, so only the ClickHouses reach it.
networks:
  keepers: { internal: true }

volumes:
  clickhouse-1b:
  clickhouse-2a:
  clickhouse-2b:
  keeper-1:
  keeper-2:
  keeper-3:
  databases:
