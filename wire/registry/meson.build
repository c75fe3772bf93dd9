registry_uses = [formats_dep, dependency('libcurl', version: '>=7.85')]
registry_dep = declare_dependency(
  link_with: static_library(
    'registry',
    files('http.cc', 'schema_registry.cc'),
    dependencies: registry_uses,
  ),
  dependencies: registry_uses,
)
