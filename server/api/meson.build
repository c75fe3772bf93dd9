api_dep = declare_dependency(dependencies: [coordinator_dep])
