-- The first shard has the rows. A correction is entered before its first change, and again after each step.
CREATE TABLE IF NOT EXISTS corrections
(
    number UInt32,
    steps_done UInt32,
    entry String COMMENT 'JSON: what was asked for and when, and how far it has come',
    scope String COMMENT 'JSON: the sensors and times of its steps' CODEC(ZSTD(1)),
    retired_names String COMMENT 'JSON: the names that it takes out of the catalog' CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(steps_done) ORDER BY number
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- What a correction has taken out of this shard's tables, for as long as it can be brought back.
CREATE TABLE IF NOT EXISTS deleted_samples
(
    correction UInt32 CODEC(ZSTD(1)),
    sensor_id UInt64 CODEC(ZSTD(1)),
    time DateTime64(9, 'UTC') CODEC(Delta, ZSTD(1)),
    value Float64 CODEC(Delta, ZSTD(1)),
    status UInt32 CODEC(ZSTD(1)),
    kind Enum8('real' = 0, 'integer' = 1, 'boolean' = 2, 'text' = 3) CODEC(ZSTD(1)),
    remainder Int16 CODEC(ZSTD(1)),
    text String CODEC(ZSTD(1)),
    ordinal UInt32 CODEC(ZSTD(1)),
    origin UInt64 CODEC(ZSTD(1)),
    occurrence UInt32 CODEC(ZSTD(1))
)
ENGINE = MergeTree PARTITION BY correction ORDER BY (sensor_id, time)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- Rollups and steps are kept only where their raw samples had expired.
CREATE TABLE IF NOT EXISTS deleted_rollups
(
    correction UInt32,
    tier LowCardinality(String),
    sensor_id UInt64,
    time DateTime64(0, 'UTC'),
    samples UInt64,
    total Float64,
    lowest Float64,
    highest Float64,
    spread AggregateFunction(varSampStable, Float64),
    uncounted UInt64,
    first_sample Tuple(Int64, UInt32, Float64),
    last_sample Tuple(Int64, UInt32, Float64)
)
ENGINE = MergeTree PARTITION BY correction ORDER BY (tier, sensor_id, time)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

CREATE TABLE IF NOT EXISTS deleted_steps
(
    correction UInt32,
    tier LowCardinality(String),
    sensor_id UInt64,
    time DateTime64(0, 'UTC'),
    samples UInt64,
    first_at Int64,
    last_at Int64,
    last_ordinal UInt32,
    last_value Float64,
    known Float64,
    area Float64,
    squares Float64
)
ENGINE = MergeTree PARTITION BY correction ORDER BY (tier, sensor_id, time)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- Likewise a sensor's newest sample, of which the rollups know at most the number.
CREATE TABLE IF NOT EXISTS deleted_latest
(
    correction UInt32,
    sensor_id UInt64,
    time DateTime64(9, 'UTC'),
    sample_time DateTime64(9, 'UTC'),
    ordinal UInt32,
    value Float64,
    status UInt32,
    kind Enum8('real' = 0, 'integer' = 1, 'boolean' = 2, 'text' = 3),
    remainder Int16,
    text String
)
ENGINE = MergeTree PARTITION BY correction ORDER BY sensor_id
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
