query_uses = [dataflow_dep]
query_dep = declare_dependency(
  link_with: static_library(
    'query',
    files(
      'execute.cc',
      'hash_aggregate.cc',
      'hash_join.cc',
      'join_table.cc',
      'key_ranges.cc',
      'keyed_rows.cc',
      'outer_join.cc',
      'partitioned_rows.cc',
      'pipeline.cc',
      'point_read.cc',
      'query_memory.cc',
      'row_buffer.cc',
      'scan.cc',
      'series.cc',
      'shared_rows.cc',
      'sort.cc',
      'top_n.cc',
      'values.cc',
      'window.cc',
    ),
    dependencies: query_uses,
  ),
  dependencies: query_uses,
)
