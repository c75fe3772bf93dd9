project(
  'freshet', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: [
    'cpp_std=gnu++20', 'optimization=2', 'debug=false', 'warning_level=2', 'werror=true',
    'b_ndebug=true', 'b_staticpic=false',
    # Parsing headers is most of a file's time, so eight files of a folder share one compiler run.
    'unity=on', 'unity_size=8',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  # Designated initialisers leave the other fields at their defaults on purpose.
  '-Wno-missing-field-initializers',
  # g++ 12 reports these falsely inside std::string and std::variant.
  cpp.get_supported_arguments('-Wno-restrict', '-Wno-maybe-uninitialized'),
  # g++ takes the files of a unity build for headers, and knows them by their absolute paths.
  cpp.get_supported_arguments('-Wno-subobject-linkage'),
  '-fmacro-prefix-map=' + meson.project_source_root() + '=.',
  # A fused multiply-add would round differently from PostgreSQL.
  '-ffp-contract=off',
  language: 'cpp',
)

root_dep = declare_dependency(include_directories: include_directories('.'))
absl_hash_dep = [dependency('absl_flat_hash_map'), dependency('absl_flat_hash_set')]
boost_dep = dependency('boost', version: '>=1.81')
fmt_dep = dependency('fmt')
spdlog_dep = dependency('spdlog')
threads_dep = dependency('threads')
xxhash_dep = dependency('libxxhash')

# Each folder is a static library that may use only those above it in this list.
subdir('storage/runtime')
subdir('storage/store')
subdir('sql/types')
subdir('sql/functions')
subdir('sql/expr')
subdir('sql/ast')
subdir('sql/parser')
subdir('sql/plan')
subdir('sql/catalog')
subdir('sql/binder')
subdir('sql/flink')
subdir('sql/ksql')
subdir('sql/access')
subdir('sql/optimizer')
subdir('sql/dataflow')
subdir('sql/query')
subdir('wire/postgres')
subdir('wire/mysql')
subdir('wire/copy')
subdir('wire/kafka')
subdir('wire/formats')
subdir('wire/avro')
subdir('wire/protobuf')
subdir('wire/ksql')
subdir('wire/http')
subdir('wire/registry')
subdir('wire/debezium')
subdir('wire/parquet')
subdir('wire/delta')
subdir('server/connectors')
subdir('server/messages')
subdir('server/kafka')
subdir('server/kafka_sink')
subdir('server/files')
subdir('server/lake')
subdir('server/datagen')
subdir('server/text_sinks')
subdir('server/capture')
subdir('server/mysql')
subdir('server/database_sinks')
subdir('server/webhook')
subdir('server/changes')
subdir('server/coordinator')
subdir('server/delivery')
subdir('server/system')
subdir('server/settings')
subdir('server/transaction')
subdir('server/statement')
subdir('server/ddl')
subdir('server/flink')
subdir('server/subscription')
subdir('server/ksql')
subdir('server/session')
subdir('server/table_sink')
subdir('server/api')
subdir('server/rest')
subdir('server/network')
subdir('server/cli')

# mimalloc replaces malloc in every library too, which doubles librdkafka's speed. For that it must
# be the first that the loader searches.
executable('freshet', 'server/cli/main.cc', dependencies: [cpp.find_library('mimalloc'), cli_dep])

subdir('tests')
subdir('tools/benchmarks/nexmark')
