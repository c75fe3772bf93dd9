server_test_sources += files('coordinator_test.cc', 'fake_topic.cc', 'test_database.cc')
