capture_uses = [connectors_dep, postgres_dep]
capture_dep = declare_dependency(
  link_with: static_library(
    'capture',
    files(
      'capture_options.cc',
      'capture_reader.cc',
      'change_spool.cc',
      'postgres_audit.cc',
      'postgres_catalog.cc',
      'postgres_database.cc',
      'postgres_log.cc',
      'postgres_snapshot.cc',
      'postgres_source.cc',
      'postgres_table.cc',
      'table_copier.cc',
      'transaction_collector.cc',
    ),
    dependencies: capture_uses,
  ),
  dependencies: capture_uses,
)
