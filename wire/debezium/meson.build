debezium_uses = [avro_dep]
debezium_dep = declare_dependency(
  link_with: static_library(
    'debezium',
    files(
      'avro_event.cc',
      'change_column.cc',
      'connect_json.cc',
      'connect_schema.cc',
      'debezium_decoder.cc',
      'debezium_inference.cc',
      'json_event.cc',
      'json_row.cc',
    ),
    dependencies: debezium_uses,
  ),
  dependencies: debezium_uses,
)
