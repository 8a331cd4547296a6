# Where 'scits bench capacity' starts: katrin's sensors, with a short history because every trial loads its own.
name: capacity
seed: 1
timeout: 1m

data:
  signals: { drift: 70, steps: 10, counter: 10, flag: 10 }
  rates: { 10Hz: 5, 1Hz: 45, 0.1Hz: 50 }
  jitter: 20ms
  late: { share: 1%, by: 5s }

mixed:
  sensors: 10000              # the first trial's
  duration: 10s               # of each trial
  history: 20s
  baseline: 2s
  writers: 4
  batches_per_second: 5
  readers: 4
  queries_per_second: 5
  recent: 80%
  limits: { write: 1s, query: 1s, freshness: 2s }   # each for the 99th percentile
  queries:
    q1: { window: 5s, sensors: 1..10, weight: 4 }
    q2: { window: 15s, sensors: 1, every: 1s }
    q3: { window: 10s, sensors: 1..10, fn: stddev }
    q4: { window: 15s, sensors: 1..10, every: 1s, fn: avg, weight: 3 }
    q5: { window: 15s, sensors: [1, 2], every: 1s, fn: avg }
