<clickhouse>
  <timezone>UTC</timezone>

  <!-- To the container's log, whose size is limited. -->
  <logger>
    <level>warning</level>
    <console>1</console>
    <log remove="remove"/>
    <errorlog remove="remove"/>
  </logger>

  <!-- These grow without a limit, and on a small machine writing them is most of an idle server's work. -->
  <asynchronous_metric_log remove="remove"/>
  <metric_log remove="remove"/>
  <part_log remove="remove"/>
  <processors_profile_log remove="remove"/>
  <query_log remove="remove"/>
  <query_metric_log remove="remove"/>
  <query_views_log remove="remove"/>
  <text_log remove="remove"/>
  <trace_log remove="remove"/>

  <!-- changeable_in_readonly, in users.xml, needs it. -->
  <access_control_improvements>
    <settings_constraints_replace_previous>true</settings_constraints_replace_previous>
  </access_control_improvements>
</clickhouse>
