ksql_uses = [subscription_dep, kafka_sink_dep]
ksql_dep = declare_dependency(
  link_with: static_library(
    'ksql',
    files(
      'run_ksql.cc',
      'topics.cc',
    ),
    dependencies: ksql_uses,
  ),
  dependencies: ksql_uses,
)
