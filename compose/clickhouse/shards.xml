<clickhouse>
  <remote_servers>
    <!-- In the order of 'store.url', and with no weights. -->
    <scits>
      <!-- With it, a query reaches the other shard as the user who asked. Only the ClickHouses know this hash. -->
      <secret from_env="SCITS_WRITER_SHA256"/>
      <shard>
        <internal_replication>true</internal_replication>
        <replica><host>clickhouse</host><port>9000</port></replica>
        <replica><host>clickhouse-1b</host><port>9000</port></replica>
      </shard>
      <shard>
        <internal_replication>true</internal_replication>
        <replica><host>clickhouse-2a</host><port>9000</port></replica>
        <replica><host>clickhouse-2b</host><port>9000</port></replica>
      </shard>
    </scits>
  </remote_servers>
</clickhouse>
