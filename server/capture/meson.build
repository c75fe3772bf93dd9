capture_uses = [connectors_dep]
capture_dep = declare_dependency(
  link_with: static_library(
    'capture',
    files(
      'capture_reader.cc',
      'change_spool.cc',
      'table_copier.cc',
      'transaction_collector.cc',
    ),
    dependencies: capture_uses,
  ),
  dependencies: capture_uses,
)
