server_test_sources += files(
  'fetch_sizer_test.cc',
  'kafka_connector_test.cc',
  'kafka_options_test.cc',
)
