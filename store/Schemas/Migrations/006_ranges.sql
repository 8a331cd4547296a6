-- A gap with no sensor concerns every sensor whose name starts with its prefix, as in the view 'gaps'.
CREATE OR REPLACE VIEW healed_gaps AS
SELECT source, sensor, start, end, substring(report.cause, 9) AS cause,
    if(startsWith(source, 'opcua:'), concat(substring(source, 7), '/'), '') AS prefix
FROM gap_reports AS report FINAL
WHERE startsWith(report.cause, 'healed: ');

-- What a sensor is held against, and the range of its plot. Unlike the view 'sensors', it is quick for a few sensors among many.
CREATE OR REPLACE VIEW sensor_limits AS
SELECT sensor_id,
    anyIf(value, property = 'unit') AS unit,
    anyIf(value, property = 'description') AS description,
    toFloat64OrNull(anyIf(value, property = 'min')) AS min,
    toFloat64OrNull(anyIf(value, property = 'max')) AS max,
    toFloat64OrNull(anyIf(value, property = 'period')) AS period_seconds,
    toFloat64OrNull(anyIf(value, property = 'tag.range_min')) AS range_min,
    toFloat64OrNull(anyIf(value, property = 'tag.range_max')) AS range_max,
    anyIf(value, property = 'tag.sampled_every') AS sampled_every
FROM sensor_properties FINAL GROUP BY sensor_id;
