files_uses = [messages_dep, xxhash_dep]
files_dep = declare_dependency(
  link_with: static_library(
    'files',
    files(
      'csv_survey.cc',
      'file_access.cc',
      'file_connector.cc',
      'file_options.cc',
      'file_reader.cc',
      'file_records.cc',
      'file_survey.cc',
      'file_text.cc',
      'json_cutter.cc',
      'listed_file.cc',
      'sample_check.cc',
      'stray_rows.cc',
    ),
    dependencies: files_uses,
  ),
  dependencies: files_uses,
)
