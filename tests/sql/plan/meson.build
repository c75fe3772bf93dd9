sql_test_sources += files()
