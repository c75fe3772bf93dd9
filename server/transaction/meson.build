transaction_uses = [delivery_dep, settings_dep, absl_hash_dep]
transaction_dep = declare_dependency(
  link_with: static_library(
    'transaction',
    files(
      'index_entries.cc',
      'interrupter.cc',
      'lock_table.cc',
      'pending_writes.cc',
      'session_activity.cc',
      'session_directory.cc',
      'transaction.cc',
      'upstream_claims.cc',
    ),
    dependencies: transaction_uses,
  ),
  dependencies: transaction_uses,
)
