# The shared library pays for a call to find its thread-local counters several times a key.
rocksdb_dep = [dependency('rocksdb', static: true)]
foreach compression : ['bz2', 'lz4', 'snappy', 'z', 'zstd']
  rocksdb_dep += cpp.find_library(compression)
endforeach
store_uses = [runtime_dep, absl_hash_dep, rocksdb_dep, spdlog_dep, xxhash_dep]
store_dep = declare_dependency(
  link_with: static_library(
    'store',
    files(
      'background_thread.cc',
      'backward_cursor.cc',
      'bag.cc',
      'bulk_files.cc',
      'change.cc',
      'commit_log.cc',
      'data_directory.cc',
      'database.cc',
      'disk_layer.cc',
      'entry_blocks.cc',
      'entry_sort.cc',
      'key_range.cc',
      'keyed_layout.cc',
      'layer_stacks.cc',
      'maintenance.cc',
      'merged_reader.cc',
      'rocksdb_options.cc',
      'run.cc',
      'run_index.cc',
      'run_layer.cc',
      'run_merge.cc',
      'store.cc',
      'version.cc',
    ),
    dependencies: store_uses,
  ),
  dependencies: [runtime_dep],
)
