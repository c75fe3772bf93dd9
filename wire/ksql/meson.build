ksql_payloads_uses = [avro_dep, protobuf_dep]
ksql_payloads_dep = declare_dependency(
  link_with: static_library(
    'ksql_payloads',
    files(
      'delimited.cc',
      'json_records.cc',
      'json_values.cc',
      'scalars.cc',
      'schema_texts.cc',
      'schema_types.cc',
      'whole_rows.cc',
    ),
    dependencies: ksql_payloads_uses,
  ),
  dependencies: ksql_payloads_uses,
)
