flink_sql_uses = [binder_dep]
flink_sql_dep = declare_dependency(
  link_with: static_library(
    'flink_sql',
    files(
      'casts.cc',
      'dialect.cc',
      'literals.cc',
      'operators.cc',
      'special_forms.cc',
      'types.cc',
    ),
    dependencies: flink_sql_uses,
  ),
  dependencies: flink_sql_uses,
)
