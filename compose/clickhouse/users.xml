<clickhouse>
  <profiles>
    <!-- Grafana's driver sends max_execution_time with each query: up to the data source's 60 s, and 5 more. -->
    <grafana>
      <readonly>1</readonly>
      <max_execution_time>65</max_execution_time>
      <max_memory_usage>2000000000</max_memory_usage>
      <max_memory_usage_for_user>4000000000</max_memory_usage_for_user>
      <max_result_rows>1000000</max_result_rows>
      <max_threads>4</max_threads>
      <max_concurrent_queries_for_user>60</max_concurrent_queries_for_user>
      <constraints>
        <max_execution_time><min>1</min><max>65</max><changeable_in_readonly/></max_execution_time>
        <!-- Drivers that use the HTTP port send it. -->
        <enable_http_compression><changeable_in_readonly/></enable_http_compression>
      </constraints>
    </grafana>
  </profiles>

  <users>
    <!-- It has no password. -->
    <default remove="remove"/>

    <scits>
      <password_sha256_hex from_env="SCITS_WRITER_SHA256"/>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <grants>
        <query>GRANT ALL ON scits.*</query>
        <query>GRANT ALL ON scits_demo.*</query>
        <query>GRANT SELECT ON system.merge_tree_settings</query>
        <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree, TABLE ENGINE ON AggregatingMergeTree</query>
      </grants>
    </scits>

    <grafana>
      <password_sha256_hex from_env="SCITS_READER_SHA256"/>
      <networks><ip>::/0</ip></networks>
      <profile>grafana</profile>
      <grants>
        <query>GRANT SELECT ON scits.*</query>
        <query>GRANT SELECT ON scits_demo.*</query>
      </grants>
    </grafana>
  </users>
</clickhouse>
