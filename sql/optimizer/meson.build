optimizer_uses = [catalog_dep]
optimizer_dep = declare_dependency(
  link_with: static_library(
    'optimizer',
    files(
      'fold_constants.cc',
      'inlining.cc',
      'lift_projections.cc',
      'merge_projections.cc',
      'optimizer.cc',
      'order_joins.cc',
      'prune_columns.cc',
      'push_down_filters.cc',
      'terms.cc',
      'unique_key.cc',
      'use_key_prefixes.cc',
    ),
    dependencies: optimizer_uses,
  ),
  dependencies: optimizer_uses,
)
