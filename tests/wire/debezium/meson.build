wire_test_sources += files()
