cli_dep = declare_dependency(dependencies: [network_dep, api_dep])
