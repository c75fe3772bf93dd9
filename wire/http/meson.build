http_uses = [
  types_dep, dependency('libcurl', version: '>=7.85'), boost_dep, dependency('libnghttp2'),
  dependency('absl_strings'),
]
http_dep = declare_dependency(
  link_with: static_library(
    'http',
    files('http_client.cc', 'http1_server.cc', 'http2_server.cc'),
    dependencies: http_uses,
  ),
  dependencies: http_uses,
)
