catalog_uses = [plan_dep, store_dep, xxhash_dep, dependency('absl_strings')]
catalog_dep = declare_dependency(
  link_with: static_library(
    'catalog',
    files(
      'catalog.cc',
      'comments.cc',
      'create_statement.cc',
      'deparse.cc',
      'deparse_expr.cc',
      'deparse_query.cc',
      'dependencies.cc',
      'index.cc',
      'information_schema.cc',
      'part_oids.cc',
      'pg_catalog_tables.cc',
      'pg_catalog_views.cc',
      'postgres_catalogs.cc',
      'relation.cc',
      'stored_form.cc',
      'temporary.cc',
    ),
    dependencies: catalog_uses,
  ),
  dependencies: catalog_uses,
)
