plan_uses = [expr_dep]
plan_dep = declare_dependency(
  link_with: static_library(
    'plan',
    files(
      'aggregate_call.cc',
      'build.cc',
      'explain.cc',
      'expressions.cc',
      'percentiles.cc',
      'row_range.cc',
      'state.cc',
      'window.cc',
      'explain_time.cc',
      'time_nodes.cc',
      'clock_terms.cc',
    ),
    dependencies: plan_uses,
  ),
  dependencies: plan_uses,
)
