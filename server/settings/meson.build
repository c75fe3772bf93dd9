settings_uses = [catalog_dep, parser_dep, dependency('absl_strings')]
settings_dep = declare_dependency(
  link_with: static_library(
    'settings',
    files(
      'known_settings.cc',
      'search_path.cc',
      'setting_definition.cc',
      'settings.cc',
    ),
    dependencies: settings_uses,
  ),
  dependencies: settings_uses,
)
