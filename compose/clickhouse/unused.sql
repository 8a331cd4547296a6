-- Fails on a ClickHouse that has been used without replicas, before anything is changed. Its tables would stay unreplicated.
SELECT throwIf(count() > 0, 'The database scits was made without replicas, and cannot gain them. Nothing was changed. To move it: 1. Start without cluster.yaml, and take a backup. 2. Run docker compose down --remove-orphans, and remove the volumes scits_clickhouse and scits_scits. 3. Restore the backup with cluster.yaml. See docs/guides/deploy.md#replicas.')
FROM system.databases WHERE name = 'scits' AND engine != 'Replicated'
