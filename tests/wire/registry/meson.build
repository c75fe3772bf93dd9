wire_test_sources += files('schema_registry_test.cc')
