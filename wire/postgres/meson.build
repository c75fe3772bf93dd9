postgres_uses = [
  types_dep,
  dependency('absl_strings'),
  dependency('icu-uc'),
  dependency('libcrypto'),
  dependency('libssl'),
  threads_dep,
]
postgres_dep = declare_dependency(
  link_with: static_library(
    'postgres',
    files(
      'backend_writer.cc',
      'client.cc',
      'client_login.cc',
      'client_socket.cc',
      'frontend_messages.cc',
      'input_buffer.cc',
      'replication.cc',
      'scram.cc',
      'scram_server.cc',
      'tls_end_point.cc',
    ),
    dependencies: postgres_uses,
  ),
  dependencies: postgres_uses,
)
