sql_test_sources += files('plan_test.cc')
