messages_uses = [connectors_dep, avro_dep, debezium_dep, protobuf_dep, registry_dep]
messages_dep = declare_dependency(
  link_with: static_library(
    'messages',
    files(
      'avro_changes.cc',
      'change_envelope.cc',
      'chunk_builder.cc',
      'column_roles.cc',
      'describe.cc',
      'encoding_options.cc',
      'fault_list.cc',
      'flink_formats.cc',
      'formats.cc',
      'future_records.cc',
      'generated_column.cc',
      'included_column.cc',
      'json_schema.cc',
      'key_decoder.cc',
      'mapped_format.cc',
      'payload_decoder.cc',
    ),
    dependencies: messages_uses,
  ),
  dependencies: messages_uses,
)
