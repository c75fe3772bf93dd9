system_uses = [coordinator_dep, binder_dep]
system_dep = declare_dependency(
  link_with: static_library(
    'system',
    files(
      'freshet_relations.cc',
      'monitoring.cc',
      'object_index.cc',
      'system_rows.cc',
    ),
    dependencies: system_uses,
  ),
  dependencies: system_uses,
)
