server_test_sources += files('chunk_builder_test.cc')
