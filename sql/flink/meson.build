flink_sql_uses = [binder_dep]
flink_sql_dep = declare_dependency(
  link_with: static_library(
    'flink_sql',
    files(
      'aggregates.cc',
      'calls.cc',
      'casts.cc',
      'collection_functions.cc',
      'dialect.cc',
      'function_call.cc',
      'json_functions.cc',
      'literals.cc',
      'number_functions.cc',
      'operators.cc',
      'special_forms.cc',
      'string_functions.cc',
      'time_functions.cc',
      'types.cc',
    ),
    dependencies: flink_sql_uses,
  ),
  dependencies: flink_sql_uses,
)
