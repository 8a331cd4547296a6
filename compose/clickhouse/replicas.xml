<clickhouse>
  <zookeeper>
    <node><host>keeper-1</host><port>9181</port></node>
    <node><host>keeper-2</host><port>9181</port></node>
    <node><host>keeper-3</host><port>9181</port></node>
  </zookeeper>
  <macros>
    <shard from_env="SCITS_SHARD"/>
    <replica from_env="SCITS_REPLICA"/>
  </macros>
  <interserver_http_host from_env="SCITS_REPLICA"/>
  <interserver_http_credentials>
    <user>replica</user>
    <password from_env="SCITS_WRITER_SHA256"/>
  </interserver_http_credentials>
</clickhouse>
