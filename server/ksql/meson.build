ksql_uses = [flink_dep, subscription_dep, kafka_sink_dep]
ksql_dep = declare_dependency(
  link_with: static_library(
    'ksql',
    files(
      'run_ksql.cc',
      'topics.cc',
      'alter_drop.cc',
      'commands.cc',
      'create.cc',
      'custom_types.cc',
      'definitions.cc',
      'objects.cc',
      'queries.cc',
      'query_jobs.cc',
      'record_writes.cc',
      'topic_formats.cc',
      'with_clause.cc',
      'answer.cc',
      'descriptions.cc',
      'listings.cc',
      'print.cc',
      'session_properties.cc',
      'json_inserts.cc',
    ),
    dependencies: ksql_uses,
  ),
  dependencies: ksql_uses,
)
