-- A row for each number of shards among which this database has been one. It is empty where there is no cluster.
CREATE TABLE IF NOT EXISTS scits_shards
(
    shard UInt32 COMMENT 'Counted from 1',
    shards UInt32,
    in_place Bool COMMENT 'Whether every sample of the cluster lies in shard sensor_id % shards + 1'
)
ENGINE = ReplacingMergeTree ORDER BY (shard, shards, in_place)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
