network_uses = [session_dep, postgres_dep, boost_dep, spdlog_dep, threads_dep]
network_dep = declare_dependency(
  link_with: static_library(
    'network',
    files(
      'elastic_pool.cc',
      'sql_server.cc',
      'thread.cc',
    ),
    dependencies: network_uses,
  ),
  dependencies: network_uses,
)
