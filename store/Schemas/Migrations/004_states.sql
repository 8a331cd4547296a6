-- Each sensor's newest sample, whatever its status. The writer sends it with each block.
CREATE TABLE IF NOT EXISTS latest_samples
(
    sensor_id UInt64 CODEC(NONE),
    time DateTime64(9, 'UTC'),
    value Float64,
    status UInt32
)
ENGINE = ReplacingMergeTree(time) ORDER BY sensor_id
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30,
    auto_statistics_types = '', index_granularity = 1024;

-- What was stored before. The rollups know only Good samples, but reading them takes seconds where the samples would take hours.
INSERT INTO latest_samples
SELECT sensor_id, fromUnixTimestamp64Nano(max(latest).1, 'UTC'), max(latest).2, 0
FROM rollup_hour WHERE sensor_id > 0xFFFFFFFF AND latest.1 <= toUnixTimestamp64Nano(now64(9)) GROUP BY sensor_id;

-- What a sensor is held against. Unlike the view 'sensors', it is quick for a few sensors among many.
CREATE OR REPLACE VIEW sensor_limits AS
SELECT sensor_id,
    anyIf(value, property = 'unit') AS unit,
    anyIf(value, property = 'description') AS description,
    toFloat64OrNull(anyIf(value, property = 'min')) AS min,
    toFloat64OrNull(anyIf(value, property = 'max')) AS max,
    toFloat64OrNull(anyIf(value, property = 'period')) AS period_seconds
FROM sensor_properties FINAL GROUP BY sensor_id;

-- Each sensor's newest sample, and what is wrong with it. It is NULL for a sensor that has limits and never had a sample.
CREATE OR REPLACE VIEW sensor_states AS
SELECT sensor_id, max(at) AS time, argMax(number, at) AS value, argMax(code, at) AS status,
    max(low) AS min, max(high) AS max, max(period) AS period_seconds,
    multiIf(
        period_seconds IS NOT NULL AND ifNull(dateDiff('millisecond', time, now64(3)) > 1000 * (3 * period_seconds + 15), 1), 'stale',
        time IS NULL, 'empty',
        status >= 0x80000000 OR (isNaN(value) AND (min IS NOT NULL OR max IS NOT NULL)), 'bad',
        ifNull(value < min, 0), 'low',
        ifNull(value > max, 0), 'high',
        status >= 0x40000000, 'uncertain',
        'ok') AS state
FROM
(
    SELECT sensor_id, time AS at, value AS number, status AS code, NULL AS low, NULL AS high, NULL AS period FROM latest_samples FINAL
    UNION ALL
    SELECT sensor_id, NULL, NULL, NULL, if(property = 'min', toFloat64OrNull(value), NULL), if(property = 'max', toFloat64OrNull(value), NULL),
        if(property = 'period', toFloat64OrNull(value), NULL)
    FROM sensor_properties FINAL WHERE property IN ('min', 'max', 'period')
)
GROUP BY sensor_id;

-- A name in its two parts: what stands before the braces, and the tags between them. Filter it with startsWith(name, ...).
CREATE OR REPLACE VIEW sensor_series AS
WITH arrayMap(pair -> arrayMap(part -> replaceRegexpAll(part, '\\\\([\\\\,=])', '\\1'), pair),
    extractAllGroups(extract(name, '(?s)^(?:[^\\\\{]|\\\\.)*{(.*)}$'), '(?s)((?:[^\\\\=,]|\\\\.)+)=((?:[^\\\\,]|\\\\.)+)')) AS pairs
SELECT name, sensor_id, extract(name, '(?s)^(?:[^\\\\{]|\\\\.)*') AS metric,
    mapFromArrays(arrayMap(pair -> pair[1], pairs), arrayMap(pair -> pair[2], pairs)) AS tags
FROM sensor_names FINAL;
