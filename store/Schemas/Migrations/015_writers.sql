-- Each running 'scits serve' renews its row, so that the others know when their memory is not the whole truth.
CREATE TABLE IF NOT EXISTS scits_writers
(
    writer UInt64,
    seen DateTime64(3, 'UTC')
)
ENGINE = ReplacingMergeTree(seen) ORDER BY writer
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
