parser_dep = declare_dependency(dependencies: [ast_dep])
