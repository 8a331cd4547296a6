apiVersion: 1
datasources:
  - name: SciTS
    uid: scits
    type: grafana-clickhouse-datasource
    access: proxy
    isDefault: true
    editable: false
    jsonData:
      host: clickhouse
      port: 9000
      protocol: native
      username: grafana
      defaultDatabase: $SCITS_DATABASE
      queryTimeout: "60"
    secureJsonData:
      password: $GF_SCITS_READER_PASSWORD
