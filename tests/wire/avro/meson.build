wire_test_sources += files('avro_test.cc')
