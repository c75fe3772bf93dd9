debezium_uses = [formats_dep]
debezium_dep = declare_dependency(
  link_with: static_library(
    'debezium',
    files(
      'change_column.cc',
      'change_list.cc',
      'connect_json.cc',
      'connect_schema.cc',
      'debezium_decoder.cc',
      'debezium_inference.cc',
      'json_changes.cc',
      'json_row.cc',
    ),
    dependencies: debezium_uses,
  ),
  dependencies: debezium_uses,
)
