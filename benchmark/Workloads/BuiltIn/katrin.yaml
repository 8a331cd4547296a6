# A large experiment's slow control: 10,000 sensors between 0.1 and 10 Hz, and then ten times as many.
# The shares of the rates, the signals and the queries are assumptions: put your own in their place.
name: katrin
seed: 1
timeout: 1m                   # a batch or query that waits this long for its turn ends the load

data:
  signals: { drift: 70, steps: 10, counter: 10, flag: 10 }
  rates: { 10Hz: 5, 1Hz: 45, 0.1Hz: 50 }   # the lowest ids are the fastest; together one sample a second for each sensor
  jitter: 20ms
  late: { share: 1%, by: 30s }

mixed:
  sensors: [10000, 100000]    # one run for each
  duration: 2m
  history: 5m                 # loaded first
  baseline: 15s               # the queries alone, for comparison
  writers: 4
  batches_per_second: 5
  readers: 4
  queries_per_second: 5
  recent: 80%                 # these windows end now; the others lie in the history
  limits: { write: 1s, query: 1s, freshness: 2s }   # each for the 99th percentile
  queries:
    q1: { window: 30s, sensors: [1..3, 6000..6006], weight: 4 }
    q2: { window: 3m, sensors: 100, every: 10s }
    q3: { window: 1m, sensors: [1..3, 6000..6006], fn: stddev }
    q4: { window: 4m, sensors: [1..3, 6000..6006], every: 10s, fn: avg, weight: 3 }
    q5: { window: 4m, sensors: [100, 200], every: 10s, fn: avg }
