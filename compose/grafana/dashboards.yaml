apiVersion: 1
providers:
  - name: SciTS
    orgId: 1
    folder: SciTS
    folderUid: scits
    type: file
    disableDeletion: true
    allowUiUpdates: false
    updateIntervalSeconds: 60
    options:
      path: /etc/scits/dashboards
