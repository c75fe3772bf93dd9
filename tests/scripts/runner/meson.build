executable(
  'run_script',
  files('client.cc', 'main.cc', 'player.cc', 'script.cc'),
  dependencies: [root_dep, dependency('absl_strings'), dependency('libpq'), fmt_dep],
  override_options: ['optimization=0', 'unity=off'],
  build_by_default: false,
)
