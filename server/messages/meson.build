messages_dep = declare_dependency(dependencies: connectors_dep)
