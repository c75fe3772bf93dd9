parquet_uses = [types_dep, absl_hash_dep, dependency('libzstd'), dependency('snappy')]
parquet_dep = declare_dependency(
  link_with: static_library(
    'parquet',
    files(
      'chunk_writer.cc',
      'field.cc',
      'file_writer.cc',
      'hybrid.cc',
      'leaf_reader.cc',
      'shredder.cc',
      'statistics.cc',
      'thrift.cc',
    ),
    dependencies: parquet_uses,
  ),
  dependencies: parquet_uses,
)
