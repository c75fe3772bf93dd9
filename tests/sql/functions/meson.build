sql_test_sources += files('aggregate_test.cc', 'function_list_test.cc', 'scalar_test.cc')
