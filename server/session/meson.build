session_dep = declare_dependency(dependencies: [coordinator_dep, binder_dep, optimizer_dep])
