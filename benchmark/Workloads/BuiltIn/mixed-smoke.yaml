# Writers and readers at once, for a few seconds. It shows that a set-up works, and is too small to compare databases.
name: mixed-smoke
sensors: 200
timeout: 30s

data:
  signals: { drift: 60, steps: 15, counter: 15, flag: 10 }
  rates: { 10Hz: 25, 1Hz: 75 }
  jitter: 20ms
  late: { share: 5%, by: 2s }

mixed:
  duration: 3s
  history: 1m
  baseline: 1s
  writers: 2
  batches_per_second: 10
  readers: 2
  queries_per_second: 20
  recent: 70%
  queries:
    q1: { window: 5s, sensors: 46..55 }
    q2: { window: 30s, sensors: 3, every: 2s }
    q3: { window: 20s, sensors: 46..55, fn: stddev }
    q4: { window: 30s, sensors: 46..55, every: 5s, fn: avg }
    q5: { window: 30s, sensors: [3, 100], every: 5s, fn: avg }
