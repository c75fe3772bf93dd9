server_test_sources += files('kafka_connector_test.cc', 'kafka_options_test.cc')
