server_test_sources += files('transaction_collector_test.cc')
