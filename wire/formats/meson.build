formats_uses = [types_dep, absl_hash_dep, dependency('libutf8proc'), dependency('simdjson')]
formats_dep = declare_dependency(
  link_with: static_library(
    'formats',
    files(
      'decoding.cc',
      'field_names.cc',
      'json_column.cc',
      'json_decoder.cc',
      'json_nested.cc',
      'json_parser.cc',
      'json_shape.cc',
      'json_token.cc',
    ),
    dependencies: formats_uses,
  ),
  dependencies: formats_uses,
)
