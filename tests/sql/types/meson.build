sql_test_sources += files(
  'arithmetic_test.cc',
  'encoding_test.cc',
  'formats_test.cc',
)
