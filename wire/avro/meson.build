avro_uses = [formats_dep, dependency('absl_strings')]
avro_dep = declare_dependency(
  link_with: static_library(
    'avro',
    files(
      'avro_attributes.cc',
      'avro_column.cc',
      'avro_decoder.cc',
      'avro_encoder.cc',
      'avro_inference.cc',
      'avro_input.cc',
      'avro_meanings.cc',
      'avro_nested.cc',
      'avro_output.cc',
      'avro_program.cc',
      'avro_scalar_writer.cc',
      'avro_scanner.cc',
      'avro_schema.cc',
      'avro_schema_text.cc',
      'avro_text.cc',
    ),
    dependencies: avro_uses,
  ),
  dependencies: avro_uses,
)
