wire_test_sources += files('ksql_payloads_test.cc')
