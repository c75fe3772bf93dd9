// Works out from its beginning how a file is written, and refuses one that is not text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/files/file_options.h"
#include "server/files/listed_file.h"
#include "sql/types/cancel_token.h"

namespace freshet {

// It holds whole records only.
struct FileSample {
  ListedFile file;
  std::vector<std::string> header;
  std::vector<std::string> records;
  std::vector<uint64_t> lines;           // Of each record.
  std::optional<std::string> last_line;  // Of a CSV file that goes on after the records.
};

// Reads about `sample_bytes`, or as much as the first record takes.
FileSample SurveyFile(const FoundFile& found, const FileOptions& options, const FileAccess& access,
                      size_t sample_bytes, const CancelToken& cancel);

}  // namespace freshet
