flink_uses = [ddl_dep, kafka_source_dep, dependency('re2')]
flink_dep = declare_dependency(
  link_with: static_library(
    'flink',
    files(
      'run_flink.cc',
      'duration_option.cc',
      'kafka_properties.cc',
      'kafka_startup.cc',
      'kafka_table.cc',
      'table_avro_schema.cc',
      'table_format.cc',
    ),
    dependencies: flink_uses,
  ),
  dependencies: flink_uses,
)
