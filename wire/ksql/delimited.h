// ksqlDB's DELIMITED: a message is one line of scalars, quoted as Apache Commons CSV does it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/ksql/whole_rows.h"

namespace freshet {

// Its members are as decoding.h describes them, and no fault has misfits.
class KsqlDelimitedDecoder {
 public:
  KsqlDelimitedDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                       char delimiter)
      : rows_(fields, wanted), delimiter_(delimiter) {}

  const DecodeFault* Add(std::string_view message);
  size_t bytes() const { return rows_.bytes(); }
  Batch Finish() { return rows_.Finish(); }

 private:
  void Split(std::string_view line);
  std::string_view TakeQuoted(std::string_view& rest);

  WholeRows rows_;
  char delimiter_;

  // Of the message at hand. Each value points into it or into `unquoted_`.
  std::vector<std::string_view> values_;
  std::string unquoted_;
};

class KsqlDelimitedEncoder {
 public:
  explicit KsqlDelimitedEncoder(char delimiter) : delimiter_(delimiter) {}

  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  bool NeedsQuotes(std::string_view text, bool is_first) const;

  char delimiter_;

  // Kept only to reuse their memory.
  std::string cell_;
  std::string text_;
};

}  // namespace freshet
