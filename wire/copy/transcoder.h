// Converts text between UTF-8 and the other encodings that PostgreSQL has names for.
#pragma once

#include <iconv.h>

#include <optional>
#include <string>
#include <string_view>

#include "sql/types/sql_error.h"

namespace freshet {

// PostgreSQL's own spelling of an encoding, such as WIN1252 for "windows-1252". It is empty for
// those that need no conversion.
std::optional<std::string_view> FindEncoding(std::string_view name);

class Transcoder {
 public:
  enum class Direction : bool { kToUtf8, kFromUtf8 };

  // `encoding` is one that FindEncoding gave, or else iconv's name for it.
  Transcoder(std::string_view encoding, Direction direction);
  ~Transcoder();
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;

  // Appends to `out`, and keeps a character that is cut short for the next call. It stops for good
  // at one that cannot be converted.
  void Convert(std::string_view bytes, std::string& out);

  bool failed() const { return failed_; }
  bool has_remainder() const { return !remainder_.empty(); }
  SqlError Failure() const;  // About the remainder.

 private:
  std::string encoding_;
  Direction direction_;
  iconv_t converter_;
  std::string remainder_;
  bool failed_ = false;
};

}  // namespace freshet
