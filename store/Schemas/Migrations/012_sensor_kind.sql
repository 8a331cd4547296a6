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
    toFloat64OrNull(properties['period']) AS period_seconds,
    toBool(sensor_id IN (SELECT sensor_id FROM held_sensors)) AS held
FROM sensor_names FINAL
LEFT JOIN
(
    SELECT sensor_id, CAST(groupArray((property, value)), 'Map(String, String)') AS properties FROM sensor_properties FINAL GROUP BY sensor_id
) AS set USING sensor_id;
