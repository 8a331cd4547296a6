ALTER TABLE samples ADD COLUMN IF NOT EXISTS occurrence UInt32 COMMENT 'How many equal rows came before it in its file' CODEC(ZSTD(1));

-- What became of the samples that an import sent: a row for each block and month in which not all were repeats.
CREATE TABLE IF NOT EXISTS import_counts
(
    run Int64,
    writer UInt32,
    block Int64,
    month Int32,
    origin UInt64,
    stored Int64,
    differing Int64 COMMENT 'Stored, although the sensor had another value at that time',
    unchecked Int64 COMMENT 'Left out, because the raw samples to compare them with had expired'
)
ENGINE = ReplacingMergeTree ORDER BY (run, writer, block, month)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
