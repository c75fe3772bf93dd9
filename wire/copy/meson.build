copy_uses = [types_dep, dependency('absl_strings')]
copy_dep = declare_dependency(
  link_with: static_library(
    'copy',
    files(
      'binary_decoder.cc',
      'copy_decoder.cc',
      'copy_encoder.cc',
      'delimited_decoder.cc',
      'likely_cause.cc',
      'record_reader.cc',
      'transcoder.cc',
    ),
    dependencies: copy_uses,
  ),
  dependencies: copy_uses,
)
