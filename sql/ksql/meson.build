ksql_sql_uses = [binder_dep]
ksql_sql_dep = declare_dependency(
  link_with: static_library(
    'ksql_sql',
    files(
      'bind_query.cc',
    ),
    dependencies: ksql_sql_uses,
  ),
  dependencies: ksql_sql_uses,
)
