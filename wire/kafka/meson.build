kafka_uses = [types_dep, spdlog_dep, dependency('rdkafka', version: '>=2.0.2')]
kafka_dep = declare_dependency(
  link_with: static_library(
    'kafka',
    files(
      'client.cc',
      'consumer.cc',
      'mock_cluster.cc',
      'producer.cc',
      'properties.cc',
      'topic_client.cc',
    ),
    dependencies: kafka_uses,
  ),
  dependencies: kafka_uses,
)
