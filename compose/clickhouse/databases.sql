-- On every replica, before the first 'scits serve'. In a database of this engine, SciTS makes the tables of replicated.sql.
-- Each shard has a path of its own, because SciTS migrates each by itself.
CREATE DATABASE IF NOT EXISTS scits ENGINE = Replicated('/scits/{shard}/own', '{shard}', '{replica}');
CREATE DATABASE IF NOT EXISTS scits_all ENGINE = Replicated('/scits/{shard}/all', '{shard}', '{replica}');
