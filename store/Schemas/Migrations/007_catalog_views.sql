-- The names alone. Unlike the view 'sensors', it joins nothing, and so is quick to search.
CREATE OR REPLACE VIEW sensor_list AS SELECT name, sensor_id FROM sensor_names FINAL;

-- A row for each property that is set: unit, description, min, max, period (in seconds) and tag.KEY.
CREATE OR REPLACE VIEW sensor_attributes AS
SELECT sensor_id, property, value, changed FROM sensor_properties FINAL WHERE value != '';

-- Each sensor's newest sample, whatever its status.
CREATE OR REPLACE VIEW latest_readings AS SELECT sensor_id, time, value, status FROM latest_samples FINAL;
