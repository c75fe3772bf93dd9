registry_uses = [formats_dep, http_dep]
registry_dep = declare_dependency(
  link_with: static_library(
    'registry',
    files('schema_registry.cc'),
    dependencies: registry_uses,
  ),
  dependencies: registry_uses,
)
