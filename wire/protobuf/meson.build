protobuf_uses = [formats_dep, dependency('absl_strings'), dependency('protobuf')]
protobuf_dep = declare_dependency(
  link_with: static_library(
    'protobuf_messages',
    files(
      'field_matching.cc',
      'field_values.cc',
      'jsonb_reader.cc',
      'jsonb_writer.cc',
      'known_files.cc',
      'proto_column.cc',
      'proto_scalar.cc',
      'proto_types.cc',
      'protobuf_decoder.cc',
      'protobuf_encoder.cc',
      'protobuf_inference.cc',
      'protobuf_schema.cc',
      'scalar_fields.cc',
      'schema_text.cc',
      'wire_format.cc',
    ),
    dependencies: protobuf_uses,
  ),
  dependencies: protobuf_uses,
)
