wire_test_sources += files('codec_test.cc')
