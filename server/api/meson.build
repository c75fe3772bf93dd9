api_uses = [session_dep, http_dep]
api_dep = declare_dependency(
  link_with: static_library(
    'api',
    files(
      'basic_login.cc',
      'browser_guard.cc',
      'http_call.cc',
      'http_session.cc',
      'route.cc',
    ),
    dependencies: api_uses,
  ),
  dependencies: api_uses,
)
