catalog_dep = declare_dependency(dependencies: [plan_dep, store_dep])
