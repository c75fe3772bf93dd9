executable(
  'generate',
  files('events.cc', 'generate.cc'),
  dependencies: [root_dep, dependency('rdkafka'), fmt_dep],
  build_by_default: false,
)
