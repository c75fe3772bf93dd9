server_test_sources += files('lock_table_test.cc')
