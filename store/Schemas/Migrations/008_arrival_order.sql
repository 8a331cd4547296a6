ALTER TABLE samples
    ADD COLUMN IF NOT EXISTS ordinal UInt32 COMMENT 'Counts the samples of one sensor and time from 0, in their order of arrival' CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS origin UInt64 COMMENT 'The import that stored it, or 0' CODEC(ZSTD(1));

-- The column 'time' is never in the future, or such a sample would hide all that follow.
ALTER TABLE latest_samples
    ADD COLUMN IF NOT EXISTS sample_time DateTime64(9, 'UTC') DEFAULT time,
    ADD COLUMN IF NOT EXISTS ordinal UInt32,
    ADD COLUMN IF NOT EXISTS kind Enum8('real' = 0, 'integer' = 1, 'boolean' = 2, 'text' = 3),
    ADD COLUMN IF NOT EXISTS remainder Int16,
    ADD COLUMN IF NOT EXISTS text String;

-- A bucket whose samples are all uncounted has a row too, in which the other columns change no aggregate.
-- The codecs turn a steady time and count into zeros, since ZSTD(1) packs a run of any other number poorly.
ALTER TABLE rollup_minute
    MODIFY COLUMN time CODEC(Delta(8), Delta(8), ZSTD(1)), MODIFY COLUMN samples CODEC(Delta(8), ZSTD(1)),
    ADD COLUMN IF NOT EXISTS uncounted SimpleAggregateFunction(sum, UInt64) COMMENT 'Samples that are not Good and finite' CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS first_sample SimpleAggregateFunction(min, Tuple(Int64, UInt32, Float64)) DEFAULT (earliest.1, 0, earliest.2)
        COMMENT 'Nanoseconds since the epoch, the ordinal and the value' CODEC(Delta(8), ZSTD(1)),
    ADD COLUMN IF NOT EXISTS last_sample SimpleAggregateFunction(max, Tuple(Int64, UInt32, Float64)) DEFAULT (latest.1, 0, latest.2)
        CODEC(Delta(8), ZSTD(1));

ALTER TABLE rollup_hour
    MODIFY COLUMN time CODEC(Delta(8), Delta(8), ZSTD(1)), MODIFY COLUMN samples CODEC(Delta(8), ZSTD(1)),
    ADD COLUMN IF NOT EXISTS uncounted SimpleAggregateFunction(sum, UInt64) COMMENT 'Samples that are not Good and finite' CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS first_sample SimpleAggregateFunction(min, Tuple(Int64, UInt32, Float64)) DEFAULT (earliest.1, 0, earliest.2)
        COMMENT 'Nanoseconds since the epoch, the ordinal and the value' CODEC(Delta(8), ZSTD(1)),
    ADD COLUMN IF NOT EXISTS last_sample SimpleAggregateFunction(max, Tuple(Int64, UInt32, Float64)) DEFAULT (latest.1, 0, latest.2)
        CODEC(Delta(8), ZSTD(1));

ALTER TABLE rollup_minute MATERIALIZE COLUMN first_sample, MATERIALIZE COLUMN last_sample SETTINGS mutations_sync = 1;

ALTER TABLE rollup_hour MATERIALIZE COLUMN first_sample, MATERIALIZE COLUMN last_sample SETTINGS mutations_sync = 1;
