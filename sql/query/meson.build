query_dep = declare_dependency(dependencies: [dataflow_dep])
