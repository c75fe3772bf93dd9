storage_test_sources += files()
