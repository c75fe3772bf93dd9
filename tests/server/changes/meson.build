server_test_sources += files('net_changes_test.cc')
