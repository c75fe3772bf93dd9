sql_test_sources += files('upsert_table_test.cc')
