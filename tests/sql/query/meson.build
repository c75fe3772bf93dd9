sql_test_sources += files('execute_test.cc', 'test_database.cc')
