cli_uses = [
  network_dep, kafka_source_dep, kafka_sink_dep, files_dep, lake_dep, capture_dep, mysql_source_dep, rest_dep,
  database_sinks_dep, table_sink_dep, webhook_dep, datagen_dep, text_sinks_dep, spdlog_dep,
  dependency('libedit'),
]
cli_dep = declare_dependency(
  link_with: [
    static_library(
      'cli',
      files(
        'all_connectors.cc',
        'decoy_secret.cc',
        'demo.cc',
        'demo_shop.cc',
        'kafka_flags.cc',
        'line_editor.cc',
        'listen_address.cc',
        'local_session.cc',
        'result_table.cc',
        'script_runner.cc',
        'script_text.cc',
        'server.cc',
        'shell.cc',
        'sql_command.cc',
        'stop_signals.cc',
        'stored_secrets.cc',
      ),
      dependencies: cli_uses,
    ),
    # CLI11 is slow to optimise, and runs once.
    static_library(
      'command_line',
      files('command_line.cc'),
      cpp_args: '-DFRESHET_VERSION="@0@"'.format(meson.project_version()),
      dependencies: [parser_dep, dependency('CLI11')],
      override_options: ['optimization=0'],
    ),
  ],
  dependencies: cli_uses,
)
