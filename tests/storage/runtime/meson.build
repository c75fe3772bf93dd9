storage_test_sources += files('runtime_test.cc')
