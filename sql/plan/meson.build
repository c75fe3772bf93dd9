plan_uses = [expr_dep]
plan_dep = declare_dependency(
  link_with: static_library(
    'plan',
    files(
      'aggregate_call.cc',
      'build.cc',
      'clock_terms.cc',
      'explain.cc',
      'explain_time.cc',
      'expressions.cc',
      'percentiles.cc',
      'record_nodes.cc',
      'row_range.cc',
      'state.cc',
      'time_nodes.cc',
      'window.cc',
    ),
    dependencies: plan_uses,
  ),
  dependencies: plan_uses,
)
