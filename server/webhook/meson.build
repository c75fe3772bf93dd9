webhook_uses = [messages_dep, http_dep, xxhash_dep]
webhook_dep = declare_dependency(
  link_with: static_library(
    'webhook',
    files('webhook_options.cc', 'webhook_poster.cc', 'webhook_sink.cc'),
    dependencies: webhook_uses,
  ),
  dependencies: webhook_uses,
)
