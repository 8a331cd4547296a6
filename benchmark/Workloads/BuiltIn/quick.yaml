# All eight workloads in a few minutes, with the paper's queries on fewer rows.
name: quick
seed: 1                       # the rows and the query windows follow from it
sensors: 100000               # their ids are 0 to 99999; 'scaling' below has its own number
start: 2022-01-01T00:00:00Z
timeout: 2m                   # for one batch or one query
sync: false                   # true makes ClickHouse sync each batch, as the others do

# One load into an empty database for each batch size.
batching:
  clients: 1
  batch_size: [1000, 5000, 20000, 50000]
  rows: 500000                # or 'batches', for each client

# One load into an empty database for each number of clients.
concurrency:
  clients: [1, 2, 4, 8]
  batch_size: 20000
  rows: 500000

# One longer load, whose rate is followed as the table grows. The queries run on its rows.
scaling:
  clients: 4
  batch_size: 20000
  rows: 3840000
  sensors: 1000               # fewer, so that each has a sample every 45 s as in the paper
  span: 2d

queries:
  runs: 20                    # each in another window
  warmup: 4                   # checked, and not timed
  q1: { window: 10m, sensors: 1..10 }
  q2: { window: 3h, sensors: 100, every: 1h }   # without min and max, about half of the buckets are out of range
  q3: { window: 1h, sensors: 1..10, fn: stddev }
  q4: { window: 24h, sensors: 1..10, every: 1h, fn: avg }
  q5: { window: 24h, sensors: [100, 200], every: 1h, fn: avg }
