sql_test_sources += files('golden_plans_test.cc', 'random_queries_test.cc')
