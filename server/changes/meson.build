changes_uses = [connectors_dep]
changes_dep = declare_dependency(
  link_with: static_library(
    'changes',
    files('logged_changes.cc', 'net_changes.cc', 'undo_changes.cc'),
    dependencies: changes_uses,
  ),
  dependencies: changes_uses,
)
