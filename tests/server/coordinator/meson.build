server_test_sources += files()
