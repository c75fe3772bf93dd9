// Reads a file from its start as UTF-8, a block at a time. It holds no descriptor between calls.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/files/listed_file.h"
#include "sql/types/cancel_token.h"
#include "wire/copy/transcoder.h"

namespace freshet {

class FileText {
 public:
  explicit FileText(const ListedFile& listed);  // `listed` outlives this.

  // For a file that was opened anew. Throws unless it still has what was read last.
  void CheckContinues(const OpenFile& file) const;

  // Nothing at the end. Throws SqlError at bytes that the character set does not have.
  std::optional<std::string> Next(const OpenFile& file);

  int64_t bytes_read() const { return position_; }

 private:
  const ListedFile& listed_;
  std::optional<Transcoder> transcoder_;
  int64_t position_ = 0;
  std::string last_bytes_;
};

// The size of `file` in UTF-8. Unless that is its character set, this reads all of it.
int64_t MeasureText(const ListedFile& listed, const OpenFile& file, const CancelToken& cancel);

}  // namespace freshet
