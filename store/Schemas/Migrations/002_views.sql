-- Tags are those between the braces of the name, overlaid by those that were set.
CREATE OR REPLACE VIEW sensors AS
WITH
    extract(name, '(?s)^(?:[^\\\\{]|\\\\.)*{(.*)}$') AS braces,
    arrayMap(pair -> arrayMap(part -> replaceRegexpAll(part, '\\\\([\\\\,=])', '\\1'), pair),
        extractAllGroups(braces, '(?s)((?:[^\\\\=,]|\\\\.)+)=((?:[^\\\\,]|\\\\.)+)')) AS pairs,
    mapApply((key, value) -> (substring(key, 5), value), mapFilter((key, value) -> startsWith(key, 'tag.'), properties)) AS set_tags
SELECT
    name,
    sensor_id,
    properties['unit'] AS unit,
    properties['description'] AS description,
    mapFilter((key, value) -> value != '', mapUpdate(mapFromArrays(arrayMap(pair -> pair[1], pairs), arrayMap(pair -> pair[2], pairs)), set_tags)) AS tags,
    toFloat64OrNull(properties['min']) AS min,
    toFloat64OrNull(properties['max']) AS max,
    toFloat64OrNull(properties['period']) AS period_seconds
FROM sensor_names FINAL
LEFT JOIN
(
    SELECT sensor_id, CAST(groupArray((property, value)), 'Map(String, String)') AS properties FROM sensor_properties FINAL GROUP BY sensor_id
) AS set USING sensor_id;

-- The lower ids are the marks of blocks, not sensors.
CREATE OR REPLACE VIEW readings AS
SELECT time, sensor, sensor_id, value, status, status < 0x40000000 AS good, kind,
    if(kind = 'integer', toString(toInt128(if(kind = 'integer', value, 0)) + remainder), text) AS exact
FROM samples LEFT ANY JOIN (SELECT sensor_id, name AS sensor FROM sensor_names) AS names USING sensor_id
WHERE sensor_id > 0xFFFFFFFF;

CREATE OR REPLACE VIEW readings_per_minute AS
SELECT time, sensor, sensor_id, sum(total) / sum(samples) AS avg, min(lowest) AS min, max(highest) AS max, sum(total) AS sum,
    sum(samples) AS count, multiIf(sum(samples) < 2, NULL, min(lowest) = max(highest), 0, sqrt(varSampStableMerge(spread))) AS stddev,
    min(earliest).2 AS first, max(latest).2 AS last
FROM rollup_minute LEFT ANY JOIN (SELECT sensor_id, name AS sensor FROM sensor_names) AS names USING sensor_id
WHERE sensor_id > 0xFFFFFFFF
GROUP BY sensor_id, sensor, time;

CREATE OR REPLACE VIEW readings_per_hour AS
SELECT time, sensor, sensor_id, sum(total) / sum(samples) AS avg, min(lowest) AS min, max(highest) AS max, sum(total) AS sum,
    sum(samples) AS count, multiIf(sum(samples) < 2, NULL, min(lowest) = max(highest), 0, sqrt(varSampStableMerge(spread))) AS stddev,
    min(earliest).2 AS first, max(latest).2 AS last
FROM rollup_hour LEFT ANY JOIN (SELECT sensor_id, name AS sensor FROM sensor_names) AS names USING sensor_id
WHERE sensor_id > 0xFFFFFFFF
GROUP BY sensor_id, sensor, time;

CREATE OR REPLACE VIEW gaps AS SELECT source, sensor, start, end, cause FROM gap_reports FINAL;
