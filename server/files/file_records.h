// Cuts a growing file's text into records, leaving out its title, header and empty rows.
//
// Every reader must find the same records with the same ends, whenever it looks and in whatever
// pieces the text comes, since views and restarts meet at offsets. So a line without its ending
// counts only where that does not depend on timing:
//  - the last line as it stood when the source was created, and
//  - a valid JSON object, which ends at its brace whether or not a line ending follows.
// If such a line goes on after all, that is an error. Any other waits for its ending.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/files/file_options.h"
#include "server/files/json_cutter.h"
#include "server/files/listed_file.h"
#include "wire/formats/csv_record.h"

namespace freshet {

inline constexpr size_t kMaxFileRecordBytes = size_t{64} << 20;

struct FileRecord {
  std::string_view text;
  int64_t end = 0;  // How much of the file's text it takes to have this record.
  uint64_t line = 0;

  // The file ended in the middle of it when the source was created. It is broken, and comes again
  // if it is completed.
  bool is_cut_short = false;
};

CsvOptions CsvOptionsOfFile(const FileOptions& options, const ListedFile& file);  // No header.

class FileRecords {
 public:
  FileRecords(const FileOptions& options, const ListedFile& file);  // Both outlive this.

  void Append(std::string_view text);

  // Lasts until the next call. `at_end` says that there is no more text for now. Throws SqlError if
  // reading cannot go on.
  std::optional<FileRecord> Next(bool at_end);

  void ReleaseMemory();

  int64_t size() const { return base_ + static_cast<int64_t>(buffer_.size()); }
  const std::vector<std::string>& header() const { return header_; }  // Empty until it is read.

 private:
  std::string_view Pending() const;
  std::optional<FileRecord> Cut();
  std::optional<FileRecord> CutUnended(bool at_end);
  FileRecord RecordOf(std::string_view text, int64_t end) const;
  bool IsWhole(std::string_view unended);
  bool IsData(const FileRecord& record);
  void ReadHeader(const FileRecord& record);

  const FileOptions& options_;
  const ListedFile& file_;
  CopyFormat format_;
  RecordReader lines_;
  JsonCutter values_;
  CsvSplitter splitter_;
  std::string filler_;  // A row of only these characters is empty.

  std::string buffer_;
  int64_t base_ = 0;  // Where the buffer starts in the file's text.
  size_t start_ = 0;  // Of what is not yet cut, in the buffer.
  bool is_past_listed_size_ = false;
  std::optional<size_t> taken_bytes_;  // Of the pending line, which was given without its ending.

  std::vector<std::string> header_;
  std::string header_text_;
};

}  // namespace freshet
