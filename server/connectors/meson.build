connectors_dep = declare_dependency(dependencies: [query_dep, kafka_dep, formats_dep])
