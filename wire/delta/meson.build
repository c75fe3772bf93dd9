delta_uses = [formats_dep, parquet_dep]
delta_dep = declare_dependency(
  link_with: static_library(
    'delta',
    files('commit.cc', 'log_names.cc', 'schema.cc', 'table_state.cc'),
    dependencies: delta_uses,
  ),
  dependencies: delta_uses,
)
