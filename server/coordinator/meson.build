coordinator_dep = declare_dependency(dependencies: [connectors_dep, query_dep])
