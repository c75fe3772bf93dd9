text_sinks_uses = [lake_dep, kafka_sink_dep]
text_sinks_dep = declare_dependency(
  link_with: static_library(
    'text_sinks',
    files('file_sink.cc', 'print_sink.cc'),
    dependencies: text_sinks_uses,
  ),
  dependencies: text_sinks_uses,
)
