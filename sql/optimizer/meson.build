optimizer_dep = declare_dependency(dependencies: [catalog_dep])
