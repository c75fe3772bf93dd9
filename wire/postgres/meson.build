postgres_dep = declare_dependency(dependencies: [types_dep])
