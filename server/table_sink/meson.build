table_sink_uses = [session_dep]
table_sink_dep = declare_dependency(
  link_with: static_library(
    'table_sink',
    files('table_changes.cc', 'table_target.cc'),
    dependencies: table_sink_uses,
  ),
  dependencies: table_sink_uses,
)
