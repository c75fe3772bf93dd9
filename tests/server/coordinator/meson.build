test_database = files('fake_topic.cc', 'test_database.cc')
server_test_sources += test_database + files('coordinator_test.cc', 'histories_test.cc')
