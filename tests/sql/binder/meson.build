sql_test_sources += files('binder_test.cc')
