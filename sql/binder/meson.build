binder_dep = declare_dependency(dependencies: [catalog_dep, parser_dep])
