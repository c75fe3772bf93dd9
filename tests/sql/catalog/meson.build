sql_test_sources += files('catalog_test.cc')
