mysql_uses = [
  types_dep, threads_dep, dependency('absl_strings'), dependency('libmariadb', version: '>=3.3'),
  dependency('libzstd'), dependency('zlib'),
]
mysql_dep = declare_dependency(
  link_with: static_library(
    'mysql',
    files(
      'binary_json.cc',
      'binlog_cursor.cc',
      'binlog_events.cc',
      'binlog_stream.cc',
      'column_definition.cc',
      'column_type.cc',
      'column_writer.cc',
      'connection.cc',
      'logged_statement.cc',
      'packed_values.cc',
      'prepared_transactions.cc',
      'sql_tokens.cc',
      'table_alteration.cc',
      'table_definition.cc',
      'text_converter.cc',
      'transaction_payload.cc',
    ),
    dependencies: mysql_uses,
  ),
  dependencies: mysql_uses,
)
