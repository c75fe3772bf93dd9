wire_test_sources += files('protobuf_test.cc')
