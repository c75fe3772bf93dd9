lake_uses = [files_dep, delta_dep, http_dep, dependency('libcrypto')]
lake_dep = declare_dependency(
  link_with: static_library(
    'lake',
    files(
      'directory_store.cc',
      'lake_columns.cc',
      'lake_options.cc',
      'lake_sink.cc',
      's3_store.cc',
      'table_log.cc',
    ),
    dependencies: lake_uses,
  ),
  dependencies: lake_uses,
)
