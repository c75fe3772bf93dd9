dataflow_uses = [catalog_dep, xxhash_dep]
dataflow_dep = declare_dependency(
  link_with: static_library(
    'dataflow',
    files(
      'key_index.cc',
    ),
    dependencies: dataflow_uses,
  ),
  dependencies: dataflow_uses,
)
