network_uses = [api_dep, postgres_dep, boost_dep, spdlog_dep, threads_dep, dependency('libssl')]
network_dep = declare_dependency(
  link_with: static_library(
    'network',
    files(
      'connection.cc',
      'descriptors.cc',
      'elastic_pool.cc',
      'http_connection.cc',
      'http_server.cc',
      'listener.cc',
      'sql_server.cc',
      'thread.cc',
      'tls.cc',
      'waiting_room.cc',
    ),
    dependencies: network_uses,
  ),
  dependencies: network_uses,
)
