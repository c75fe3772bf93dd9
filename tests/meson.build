gtest_dep = [dependency('gtest', main: true), dependency('gmock')]

# One test binary a room. Each folder adds its files to its room's list.
storage_test_sources = []
sql_test_sources = []
wire_test_sources = []
server_test_sources = []
subdir('storage/runtime')
subdir('storage/store')
subdir('sql/types')
subdir('sql/functions')
subdir('sql/expr')
subdir('sql/parser')
subdir('sql/plan')
subdir('sql/catalog')
subdir('sql/binder')
subdir('sql/optimizer')
subdir('sql/dataflow')
subdir('sql/query')
subdir('wire/postgres')
subdir('wire/kafka')
subdir('wire/formats')
subdir('wire/avro')
subdir('wire/protobuf')
subdir('wire/ksql')
subdir('wire/registry')
subdir('wire/debezium')
subdir('server/messages')
subdir('server/kafka')
subdir('server/capture')
subdir('server/changes')
subdir('server/coordinator')
subdir('server/transaction')
subdir('scripts/runner')
subdir('simulation')

rooms = {
  'storage': [storage_test_sources, [store_dep]],
  'sql': [sql_test_sources, [binder_dep, optimizer_dep, query_dep]],
  'wire': [wire_test_sources, [postgres_dep, kafka_dep, formats_dep, avro_dep, protobuf_dep, ksql_payloads_dep, registry_dep, debezium_dep]],
  'server': [server_test_sources, [kafka_source_dep, capture_dep, session_dep]],
}
foreach room, parts : rooms
  if parts[0].length() > 0
    # Tests are mostly macros, which take long to optimise and gain nothing from it.
    executable(
      room + '_test', parts[0],
      dependencies: [parts[1], gtest_dep],
      override_options: ['optimization=0', 'unity=off'],
      build_by_default: false,
    )
  endif
endforeach
