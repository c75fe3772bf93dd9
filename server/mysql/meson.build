mysql_source_uses = [capture_dep, mysql_dep]
mysql_source_dep = declare_dependency(
  link_with: static_library(
    'mysql_source',
    files(
      'column_mapping.cc',
      'mysql_database.cc',
      'mysql_log.cc',
      'mysql_snapshot.cc',
      'server_checks.cc',
      'source_settings.cc',
      'table_follower.cc',
    ),
    dependencies: mysql_source_uses,
  ),
  dependencies: mysql_source_uses,
)
