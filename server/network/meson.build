network_dep = declare_dependency(dependencies: [session_dep, postgres_dep])
