coordinator_uses = [connectors_dep, optimizer_dep, query_dep, spdlog_dep]
coordinator_dep = declare_dependency(
  link_with: static_library(
    'coordinator',
    files(
      'bad_record_list.cc',
      'change_times.cc',
      'coordinator.cc',
      'engine.cc',
      'inbox.cc',
      'initial_rows.cc',
      'job.cc',
      'job_input.cc',
      'older_sequences.cc',
      'publisher.cc',
      'records.cc',
      'sequence_counters.cc',
      'source_feeds.cc',
      'stored_catalog.cc',
      'totals.cc',
      'upstreams.cc',
    ),
    dependencies: coordinator_uses,
  ),
  dependencies: coordinator_uses,
)
