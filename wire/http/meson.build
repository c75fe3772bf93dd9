http_uses = [types_dep, dependency('libcurl', version: '>=7.85')]
http_dep = declare_dependency(
  link_with: static_library('http', files('http_client.cc'), dependencies: http_uses),
  dependencies: http_uses,
)
