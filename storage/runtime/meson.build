runtime_uses = [root_dep, fmt_dep, threads_dep]
runtime_dep = declare_dependency(
  link_with: static_library(
    'runtime',
    files(
      'check.cc',
      'memory_budget.cc',
      'thread_group.cc',
      'worker_pool.cc',
    ),
    dependencies: runtime_uses,
  ),
  dependencies: runtime_uses,
)
