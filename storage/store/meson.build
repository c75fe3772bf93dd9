store_dep = declare_dependency(dependencies: [runtime_dep])
