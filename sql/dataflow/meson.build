dataflow_uses = [catalog_dep, xxhash_dep]
dataflow_dep = declare_dependency(
  link_with: static_library(
    'dataflow',
    files(
      'aggregate.cc',
      'change_log.cc',
      'circuit.cc',
      'error_list.cc',
      'failed_rows.cc',
      'group_table.cc',
      'join.cc',
      'join_side.cc',
      'key_index.cc',
      'outputs.cc',
      'retractable_extreme.cc',
      'sharded_operator.cc',
      'stateless.cc',
      'stored_rows.cc',
      'written_forms.cc',
    ),
    dependencies: dataflow_uses,
  ),
  dependencies: dataflow_uses,
)
