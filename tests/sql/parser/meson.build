sql_test_sources += files('parser_test.cc')
