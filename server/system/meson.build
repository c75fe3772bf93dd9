system_uses = [coordinator_dep, binder_dep]
system_dep = declare_dependency(
  link_with: static_library(
    'system',
    files(
      'builtin_listers.cc',
      'catalog_rows.cc',
      'class_listers.cc',
      'constraint_listers.cc',
      'dependency_listers.cc',
      'freshet_relations.cc',
      'listing.cc',
      'monitoring.cc',
      'object_index.cc',
      'postgres_procedures.cc',
      'procedures.cc',
      'standard_columns.cc',
      'standard_constraint_listers.cc',
      'standard_privilege_listers.cc',
      'standard_table_listers.cc',
      'summary_listers.cc',
      'system_rows.cc',
      'type_listers.cc',
    ),
    dependencies: system_uses,
  ),
  dependencies: system_uses,
)
