api_uses = [types_dep, boost_dep, threads_dep]
api_dep = declare_dependency(
  link_with: static_library('api', files('http_server.cc'), dependencies: api_uses),
  dependencies: api_uses,
)
