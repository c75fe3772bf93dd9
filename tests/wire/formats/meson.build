wire_test_sources += files('json_decoder_test.cc', 'text_encodings_test.cc')
