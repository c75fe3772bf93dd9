sql_test_sources += files('expr_test.cc')
