-- The names alone. Unlike the view 'sensors', it joins nothing, and so is quick to search.
CREATE OR REPLACE VIEW sensor_list AS SELECT name, sensor_id FROM sensor_names FINAL;

-- A row for each property that is set: unit, description, min, max, period (in seconds) and tag.KEY.
CREATE OR REPLACE VIEW sensor_attributes AS
SELECT sensor_id, property, value, changed FROM sensor_properties FINAL WHERE value != '';

-- Each sensor's newest sample, whatever its status.
CREATE OR REPLACE VIEW latest_readings AS SELECT sensor_id, time, value, status FROM latest_samples FINAL;

-- ClickHouse passes a filter on the name through this join to the table's index. The lower ids are the marks of blocks.
CREATE OR REPLACE VIEW readings AS
SELECT time, sensor, sensor_id, value, status, status < 0x40000000 AS good, kind,
    if(kind = 'integer', toString(toInt128(if(kind = 'integer', value, 0)) + remainder), text) AS exact
FROM samples LEFT JOIN (SELECT DISTINCT sensor_id, name AS sensor FROM sensor_names) AS names USING sensor_id
WHERE sensor_id > 0xFFFFFFFF;
