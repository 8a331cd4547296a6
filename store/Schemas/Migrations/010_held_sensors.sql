-- A held sensor's steps between the first and the last sample of a bucket, weighted by time. They are made from the raw
-- samples after the fact, and count only while 'samples' agrees with the rollup.
CREATE TABLE IF NOT EXISTS steps_minute
(
    sensor_id UInt64 CODEC(ZSTD(1)),
    time DateTime64(0, 'UTC') CODEC(Delta, ZSTD(1)),
    samples UInt64 COMMENT 'Whatever their status' CODEC(ZSTD(1)),
    first_at Int64 COMMENT 'Nanoseconds since the epoch' CODEC(Delta, ZSTD(1)),
    last_at Int64 CODEC(Delta, ZSTD(1)),
    last_ordinal UInt32 CODEC(ZSTD(1)),
    last_value Float64 COMMENT 'NaN unless the sample is Good and finite' CODEC(Delta, ZSTD(1)),
    known Float64 COMMENT 'The nanoseconds for which the value is Good and finite' CODEC(ZSTD(1)),
    area Float64 COMMENT 'Value times nanoseconds' CODEC(Delta, ZSTD(1)),
    squares Float64 COMMENT 'The squared distance from the mean, times nanoseconds' CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(samples) PARTITION BY toYYYYMM(time) ORDER BY (sensor_id, time)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30,
    auto_statistics_types = '', merge_with_ttl_timeout = 86400, index_granularity = 1024;

CREATE TABLE IF NOT EXISTS steps_hour AS steps_minute;

-- A report whose cause is 'alive' is no gap. Its end says when the source was last known to run.
INSERT INTO gap_reports (source, end, cause)
SELECT concat('opcua:', tags['server']) AS source, if(max(time) = 0, now64(9), max(time)), 'alive'
FROM sensor_series LEFT JOIN latest_samples USING sensor_id
WHERE startsWith(name, 'scits.opcua.connected{') GROUP BY source;

CREATE OR REPLACE VIEW opcua_servers AS
SELECT DISTINCT concat(substring(source, 7), '/') AS prefix FROM gap_reports WHERE start = 0 AND cause = 'alive';

CREATE OR REPLACE VIEW held_sensors AS
SELECT name, sensor_id FROM sensor_names FINAL
WHERE sensor_id IN (SELECT sensor_id FROM sensor_properties FINAL WHERE property = 'tag.held' AND value = 'yes')
    OR (substring(name, 1, position(name, '/')) IN (SELECT prefix FROM opcua_servers)
        AND sensor_id NOT IN (SELECT sensor_id FROM sensor_properties FINAL WHERE property = 'tag.held' AND value = 'no'));

-- A gap with no sensor concerns every sensor whose name starts with its prefix. An open one has lasted until now.
CREATE OR REPLACE VIEW gaps AS
WITH report.cause = 'alive' AS has_stopped
SELECT source, sensor,
    if(has_stopped, report.end, report.start) AS start,
    if(is_open, greatest(now64(9, 'UTC'), start), report.end) AS end,
    if(has_stopped, 'no bridge is recording the server', report.cause) AS cause,
    if(startsWith(source, 'opcua:'), concat(substring(source, 7), '/'), '') AS prefix,
    toBool(has_stopped OR toUnixTimestamp64Nano(report.end) = 9000000000000000000) AS is_open
FROM gap_reports AS report FINAL
WHERE NOT startsWith(report.cause, 'healed: ') AND NOT (has_stopped AND report.end > now64(9) - INTERVAL 30 SECOND);
