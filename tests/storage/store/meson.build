power_cut_disk = files('../power_cut_disk.cc')
storage_test_sources += power_cut_disk + files('model_test.cc', 'store_test.cc')
server_test_sources += power_cut_disk
