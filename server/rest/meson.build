rest_uses = [api_dep]
rest_dep = declare_dependency(
  link_with: static_library(
    'rest',
    files(
      'errors.cc',
      'inserts_route.cc',
      'key_lookups.cc',
      'ksql_routes.cc',
      'open_queries.cc',
      'query_route.cc',
      'request.cc',
      'result_writer.cc',
      'row_json.cc',
      'statements_route.cc',
      'status_routes.cc',
    ),
    dependencies: rest_uses,
  ),
  dependencies: rest_uses,
)
