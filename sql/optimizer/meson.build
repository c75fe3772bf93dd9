optimizer_uses = [catalog_dep]
optimizer_dep = declare_dependency(
  link_with: static_library(
    'optimizer',
    files(
      'access_path.cc',
      'check_recursion.cc',
      'find_top_n.cc',
      'fold_constants.cc',
      'hoist_lets.cc',
      'inlining.cc',
      'join_keys.cc',
      'lift_projections.cc',
      'lower_join_conditions.cc',
      'merge_projections.cc',
      'optimizer.cc',
      'order_joins.cc',
      'outer_joins.cc',
      'prune_columns.cc',
      'push_down_filters.cc',
      'terms.cc',
      'unique_key.cc',
      'use_keys.cc',
      'use_keys_in_joins.cc',
    ),
    dependencies: optimizer_uses,
  ),
  dependencies: optimizer_uses,
)
