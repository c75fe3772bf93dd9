ddl_uses = [statement_dep]
ddl_dep = declare_dependency(
  link_with: static_library(
    'ddl',
    files(
      'access.cc',
      'alter_table.cc',
      'build_index.cc',
      'comment.cc',
      'cut_over.cc',
      'ddl.cc',
      'feed_ddl.cc',
      'flush.cc',
      'foreign_key_ddl.cc',
      'job_control.cc',
      'replace_job.cc',
      'replace_view.cc',
      'rewrite_table.cc',
      'sequence_ddl.cc',
      'set_schema.cc',
      'subsource_ddl.cc',
      'upkeep.cc',
    ),
    dependencies: ddl_uses,
  ),
  dependencies: ddl_uses,
)
