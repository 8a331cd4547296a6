apiVersion: 1
contactPoints:
  - orgId: 1
    name: SciTS
    receivers:
      # email reads 'addresses'; webhook, slack, teams and discord read 'url'.
      - uid: scits-contact
        type: $SCITS_ALERT_TYPE
        settings:
          addresses: $SCITS_ALERT_TO
          url: $SCITS_ALERT_TO
policies:
  - orgId: 1
    receiver: SciTS
    group_by: [alertname]
    group_wait: 10s
    group_interval: 1m
    repeat_interval: 4h
