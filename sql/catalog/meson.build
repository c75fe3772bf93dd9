catalog_uses = [plan_dep, store_dep, xxhash_dep]
catalog_dep = declare_dependency(
  link_with: static_library(
    'catalog',
    files(
      'catalog.cc',
      'dependencies.cc',
      'index.cc',
      'part_oids.cc',
      'relation.cc',
      'stored_form.cc',
    ),
    dependencies: catalog_uses,
  ),
  dependencies: catalog_uses,
)
