wire_test_sources += files('debezium_decoder_test.cc')
