session_uses = [ksql_dep, subscription_dep, flink_dep, copy_dep, spdlog_dep]
session_dep = declare_dependency(
  link_with: static_library(
    'session',
    files(
      'admission.cc',
      'catalog_as_seen.cc',
      'conversation.cc',
      'copy.cc',
      'copy_options.cc',
      'do_block.cc',
      'fetch.cc',
      'greeting.cc',
      'live_reply.cc',
      'portal_runner.cc',
      'query_protocol.cc',
      'run_statement.cc',
      'session.cc',
      'statement_memory.cc',
      'transaction_block.cc',
    ),
    dependencies: session_uses,
  ),
  dependencies: session_uses,
)
