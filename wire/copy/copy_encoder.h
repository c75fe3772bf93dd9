// Writes rows in one of COPY's formats.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sql/types/column.h"
#include "wire/copy/copy_format.h"
#include "wire/copy/transcoder.h"

namespace freshet {

// Each call gives the bytes of one message, which last until the next. Clients count on a message
// for each row, and on the binary signature sharing the first, as PostgreSQL sends them.
class CopyEncoder {
 public:
  explicit CopyEncoder(CopyFormat format);

  std::string_view Header();  // This and the trailer may be empty.
  std::string_view Row(std::span<const Column> columns, size_t row);
  std::string_view Trailer();

 private:
  void StartMessage();
  void AppendBinaryRow(std::span<const Column> columns, size_t row);
  void Protect(size_t start, bool force_quote);
  void AppendQuoted(std::string_view text);
  void AppendEscaped(std::string_view text);
  std::string_view FinishLine();

  CopyFormat format_;
  std::array<bool, 256> is_special_{};
  std::optional<Transcoder> transcoder_;
  bool needs_signature_;
  std::string message_;
  std::string scratch_;
};

}  // namespace freshet
