datagen_uses = [messages_dep, dependency('absl_strings')]
datagen_dep = declare_dependency(
  link_with: static_library(
    'datagen',
    files('datagen_connector.cc', 'row_generator.cc'),
    dependencies: datagen_uses,
  ),
  dependencies: datagen_uses,
)
