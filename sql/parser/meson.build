parser_uses = [ast_dep]
parser_dep = declare_dependency(
  link_with: static_library(
    'parser',
    files(
      'errors.cc',
      'escapes.cc',
      'lexer.cc',
      'nodes.cc',
      'parse_call.cc',
      'parse_command.cc',
      'parse_ddl.cc',
      'parse_dml.cc',
      'parse_expr.cc',
      'parse_from.cc',
      'parse_name.cc',
      'parse_primary.cc',
      'parse_query.cc',
      'parse_type.cc',
      'parse_window.cc',
      'parser.cc',
      'query_height.cc',
      'spelling.cc',
      'token_stream.cc',
    ),
    dependencies: parser_uses,
  ),
  dependencies: parser_uses,
)
