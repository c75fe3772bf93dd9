kafka_sink_dep = declare_dependency(
  link_with: static_library(
    'kafka_sink',
    files(
      'change_events.cc',
      'kafka_sink.cc',
      'kafka_sink_options.cc',
      'ksql_encoder.cc',
      'ksql_record_writer.cc',
      'ksql_records.cc',
      'payload_encoder.cc',
      'record_details.cc',
      'record_writer.cc',
      'sink_schemas.cc',
      'table_updates.cc',
    ),
    dependencies: [kafka_source_dep, dataflow_dep],
  ),
  dependencies: [kafka_source_dep, dataflow_dep],
)
