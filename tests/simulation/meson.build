executable(
  'simulated_server',
  files('simulated_server.cc') + test_database + power_cut_disk,
  dependencies: [session_dep, dependency('absl_strings')],
  override_options: ['optimization=0', 'unity=off'],
  build_by_default: false,
)
