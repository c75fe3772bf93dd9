delivery_uses = [coordinator_dep, changes_dep]
delivery_dep = declare_dependency(
  link_with: static_library(
    'delivery',
    files('deliveries.cc', 'delivery.cc', 'ledger.cc', 'sink_batches.cc'),
    dependencies: delivery_uses,
  ),
  dependencies: delivery_uses,
)
