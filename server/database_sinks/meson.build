database_sinks_uses = [capture_dep, mysql_source_dep, dependency('re2')]
database_sinks_dep = declare_dependency(
  link_with: static_library(
    'database_sinks',
    files(
      'database_sink.cc',
      'jdbc_url.cc',
      'mysql_shape.cc',
      'mysql_target.cc',
      'mysql_values.cc',
      'postgres_shape.cc',
      'postgres_target.cc',
      'table_settings.cc',
      'target_errors.cc',
      'target_writer.cc',
    ),
    dependencies: database_sinks_uses,
  ),
  dependencies: database_sinks_uses,
)
