formats_uses = [
  types_dep, copy_dep, absl_hash_dep, dependency('libutf8proc'), dependency('simdjson'),
]
formats_dep = declare_dependency(
  link_with: static_library(
    'formats',
    files(
      'csv_decoder.cc',
      'csv_encoder.cc',
      'csv_record.cc',
      'decoding.cc',
      'field_names.cc',
      'inference.cc',
      'java_csv.cc',
      'java_json.cc',
      'java_values.cc',
      'json_column.cc',
      'json_decoder.cc',
      'json_encoder.cc',
      'json_lookup.cc',
      'json_nested.cc',
      'json_parser.cc',
      'json_shape.cc',
      'json_token.cc',
      'raw_value.cc',
      'single_value.cc',
      'text_column.cc',
      'twos_complement.cc',
    ),
    dependencies: formats_uses,
  ),
  dependencies: formats_uses,
)
