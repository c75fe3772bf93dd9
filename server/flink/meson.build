flink_uses = [ddl_dep]
flink_dep = declare_dependency(
  link_with: static_library(
    'flink',
    files(
      'run_flink.cc',
    ),
    dependencies: flink_uses,
  ),
  dependencies: flink_uses,
)
