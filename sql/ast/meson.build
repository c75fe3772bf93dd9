ast_uses = [types_dep]
ast_dep = declare_dependency(
  link_with: static_library('ast', files('expr.cc'), dependencies: ast_uses),
  dependencies: ast_uses,
)
