kafka_source_uses = [messages_dep, kafka_dep, xxhash_dep, dependency('re2')]
kafka_source_dep = declare_dependency(
  link_with: static_library(
    'kafka_source',
    files(
      'fetch_sizer.cc',
      'kafka_connector.cc',
      'kafka_options.cc',
      'kafka_reader.cc',
      'topic_list.cc',
      'topic_probe.cc',
      'topic_sample.cc',
      'topic_watcher.cc',
      'topics_reader.cc',
    ),
    dependencies: kafka_source_uses,
  ),
  dependencies: kafka_source_uses,
)
