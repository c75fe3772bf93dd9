connectors_uses = [
  query_dep, formats_dep, spdlog_dep, threads_dep, dependency('absl_strings'),
  dependency('libcrypto'), kafka_dep.partial_dependency(links: true, link_args: true),
]
connectors_dep = declare_dependency(
  link_with: static_library(
    'connectors',
    files(
      'claim_ledger.cc',
      'connection_options.cc',
      'durable_file.cc',
      'duration_option.cc',
      'kafka_defaults.cc',
      'keyring.cc',
      'options.cc',
      'reaper.cc',
      'scratch_file.cc',
      'source_scan.cc',
    ),
    dependencies: connectors_uses,
  ),
  dependencies: connectors_uses,
)
