rdkafka_dep = dependency('rdkafka', version: '>=2.0.2', include_type: 'system')
if rdkafka_dep.version().version_compare('<2.6.1')
  message('This librdkafka cannot use SCRAM with Kafka 4; see docs/kafka-security.md.')
endif
kafka_uses = [types_dep, spdlog_dep, rdkafka_dep]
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
      'transactional_producer.cc',
    ),
    dependencies: kafka_uses,
  ),
  dependencies: kafka_uses,
)
