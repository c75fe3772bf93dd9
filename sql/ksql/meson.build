ksql_sql_uses = [binder_dep]
ksql_sql_dep = declare_dependency(
  link_with: static_library(
    'ksql_sql',
    files(
      'bind_aggregates.cc',
      'bind_expr.cc',
      'bind_grouping.cc',
      'bind_joins.cc',
      'bind_query.cc',
      'bind_stored.cc',
      'coercion.cc',
      'collections.cc',
      'expr_binder.cc',
      'functions.cc',
      'lambdas.cc',
      'operators.cc',
      'overloads.cc',
      'query_columns.cc',
      'record_rows.cc',
      'select_list.cc',
      'types.cc',
    ),
    dependencies: ksql_sql_uses,
  ),
  dependencies: ksql_sql_uses,
)
