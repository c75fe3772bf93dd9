messages_uses = [connectors_dep, avro_dep, debezium_dep, protobuf_dep, registry_dep]
messages_dep = declare_dependency(
  link_with: static_library(
    'messages',
    files(
      'chunk_builder.cc',
      'column_roles.cc',
      'describe.cc',
      'encoding_options.cc',
      'fault_list.cc',
      'formats.cc',
      'generated_column.cc',
      'included_column.cc',
      'json_schema.cc',
      'key_decoder.cc',
      'payload_decoder.cc',
      'change_envelope.cc',
      'flink_formats.cc',
      'mapped_format.cc',
      'avro_changes.cc',
      'future_records.cc',
    ),
    dependencies: messages_uses,
  ),
  dependencies: messages_uses,
)
