<!-- The rights of users.xml, for a server that is a shard. -->
<clickhouse>
  <profiles>
    <grafana>
      <!-- A replica that is behind would answer in part. -->
      <fallback_to_stale_replicas_for_distributed_queries>0</fallback_to_stale_replicas_for_distributed_queries>
      <load_balancing>in_order</load_balancing>
    </grafana>
  </profiles>

  <users>
    <scits>
      <grants replace="replace">
        <query>GRANT ALL ON scits.*</query>
        <query>GRANT ALL ON scits_all.*</query>
        <query>GRANT SELECT ON system.merge_tree_settings</query>
        <query>GRANT SELECT ON system.clusters</query>
        <query>GRANT TABLE ENGINE ON *</query>
        <query>GRANT REMOTE, CREATE TEMPORARY TABLE ON *.*</query>
      </grants>
    </scits>

    <grafana>
      <grants replace="replace">
        <query>GRANT SELECT ON scits.*</query>
        <query>GRANT SELECT ON scits_all.*</query>
      </grants>
    </grafana>
  </users>
</clickhouse>
