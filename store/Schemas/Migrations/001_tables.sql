-- Every table syncs its parts, because the spool frees its copy once an insert is answered.
CREATE TABLE IF NOT EXISTS samples
(
    sensor_id UInt64 CODEC(ZSTD(1)),
    time DateTime64(9, 'UTC') CODEC(Delta, ZSTD(1)),
    value Float64 COMMENT 'The nearest double: 0 or 1 for a boolean, NaN for a text' CODEC(Delta, ZSTD(1)),
    status UInt32 COMMENT 'OPC UA status code' CODEC(ZSTD(1)),
    kind Enum8('real' = 0, 'integer' = 1, 'boolean' = 2, 'text' = 3) CODEC(ZSTD(1)),
    remainder Int16 COMMENT 'An integer is exactly toInt128(value) + remainder' CODEC(ZSTD(1)),
    text String CODEC(ZSTD(1))
)
ENGINE = MergeTree PARTITION BY toYYYYMM(time) ORDER BY (sensor_id, time)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30,
    auto_statistics_types = '', non_replicated_deduplication_window = 1000, merge_with_ttl_timeout = 86400,
    merge_selector_base = 10, vertical_merge_algorithm_min_columns_to_activate = 1;

-- Good, finite samples only. A bucket may have several rows until they are merged, so always aggregate.
CREATE TABLE IF NOT EXISTS rollup_minute
(
    sensor_id UInt64 CODEC(ZSTD(1)),
    time DateTime64(0, 'UTC') CODEC(Delta, ZSTD(1)),
    samples SimpleAggregateFunction(sum, UInt64) CODEC(ZSTD(1)),
    total SimpleAggregateFunction(sum, Float64) CODEC(Delta(8), ZSTD(1)),
    lowest SimpleAggregateFunction(min, Float64) CODEC(Delta(8), ZSTD(1)),
    highest SimpleAggregateFunction(max, Float64) CODEC(Delta(8), ZSTD(1)),
    spread AggregateFunction(varSampStable, Float64) CODEC(ZSTD(1)),
    earliest SimpleAggregateFunction(min, Tuple(Int64, Float64)) COMMENT 'Nanoseconds since the epoch, and the value' CODEC(Delta(8), ZSTD(1)),
    latest SimpleAggregateFunction(max, Tuple(Int64, Float64)) CODEC(Delta(8), ZSTD(1))
)
ENGINE = AggregatingMergeTree PARTITION BY toYYYYMM(time) ORDER BY (sensor_id, time)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30,
    auto_statistics_types = '', non_replicated_deduplication_window = 1000, merge_with_ttl_timeout = 86400, index_granularity = 1024,
    merge_selector_base = 10;

CREATE TABLE IF NOT EXISTS rollup_hour AS rollup_minute;

CREATE TABLE IF NOT EXISTS sensor_names
(
    name String CODEC(ZSTD(1)),
    sensor_id UInt64 MATERIALIZED xxHash64(name)
)
ENGINE = ReplacingMergeTree ORDER BY name
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30,
    index_granularity = 1024;

-- The properties are unit, description, min, max, period (seconds) and tag.KEY. An empty value clears one.
CREATE TABLE IF NOT EXISTS sensor_properties
(
    sensor_id UInt64,
    property String,
    value String,
    changed DateTime64(9, 'UTC')
)
ENGINE = ReplacingMergeTree(changed) ORDER BY (sensor_id, property)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

CREATE TABLE IF NOT EXISTS gap_reports
(
    source String,
    sensor String,
    start DateTime64(9, 'UTC'),
    end DateTime64(9, 'UTC'),
    cause String,
    changed DateTime64(9, 'UTC')
)
ENGINE = ReplacingMergeTree(changed) ORDER BY (start, source, sensor)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
