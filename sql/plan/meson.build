plan_dep = declare_dependency(dependencies: [expr_dep])
