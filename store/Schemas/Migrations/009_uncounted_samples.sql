ALTER TABLE rollup_minute
    MODIFY COLUMN first_sample DEFAULT (9223372036854775807, 0, inf), MODIFY COLUMN last_sample DEFAULT (-9223372036854775808, 0, -inf);
ALTER TABLE rollup_minute DROP COLUMN IF EXISTS earliest, DROP COLUMN IF EXISTS latest;

ALTER TABLE rollup_hour
    MODIFY COLUMN first_sample DEFAULT (9223372036854775807, 0, inf), MODIFY COLUMN last_sample DEFAULT (-9223372036854775808, 0, -inf);
ALTER TABLE rollup_hour DROP COLUMN IF EXISTS earliest, DROP COLUMN IF EXISTS latest;

-- What was stored before. Each statement leaves out what an earlier run of it has added.
INSERT INTO rollup_minute (sensor_id, time, uncounted, lowest, highest)
WITH toUnixTimestamp64Nano(time) AS at
SELECT sensor_id, fromUnixTimestamp64Second(60 * (intDiv(at, toInt64(60e9)) - (at % toInt64(60e9) < 0)), 'UTC') AS minute, count(), inf, -inf
FROM samples WHERE status >= 0x40000000 OR NOT isFinite(value)
GROUP BY sensor_id, minute HAVING (sensor_id, minute) NOT IN (SELECT sensor_id, time FROM rollup_minute WHERE uncounted > 0)
SETTINGS max_partitions_per_insert_block = 0, max_execution_time = 0;

INSERT INTO rollup_hour (sensor_id, time, uncounted, lowest, highest)
WITH toUnixTimestamp64Nano(time) AS at
SELECT sensor_id, fromUnixTimestamp64Second(3600 * (intDiv(at, toInt64(3600e9)) - (at % toInt64(3600e9) < 0)), 'UTC') AS hour, count(), inf, -inf
FROM samples WHERE status >= 0x40000000 OR NOT isFinite(value)
GROUP BY sensor_id, hour HAVING (sensor_id, hour) NOT IN (SELECT sensor_id, time FROM rollup_hour WHERE uncounted > 0)
SETTINGS max_partitions_per_insert_block = 0, max_execution_time = 0;

INSERT INTO latest_samples (sensor_id, time, value, status, kind, remainder, text)
SELECT sensor_id, time, value, status, kind, remainder, text FROM samples
WHERE kind != 'real' AND (sensor_id, time) IN (SELECT sensor_id, time FROM latest_samples FINAL)
ORDER BY value DESC LIMIT 1 BY sensor_id
SETTINGS max_execution_time = 0;
