expr_dep = declare_dependency(dependencies: [functions_dep])
