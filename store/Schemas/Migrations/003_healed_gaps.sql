-- A gap with no sensor concerns every sensor whose name starts with its prefix.
CREATE OR REPLACE VIEW gaps AS
SELECT source, sensor, start, end, cause, if(startsWith(source, 'opcua:'), concat(substring(source, 7), '/'), '') AS prefix
FROM gap_reports FINAL
WHERE NOT startsWith(cause, 'healed: ');

-- Gaps whose values were recovered later.
CREATE OR REPLACE VIEW healed_gaps AS
SELECT source, sensor, start, end, substring(report.cause, 9) AS cause
FROM gap_reports AS report FINAL
WHERE startsWith(report.cause, 'healed: ');
