// How rows are laid out as bytes: COPY's options, checked and with their defaults filled in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/type.h"

namespace freshet {

// The bytes of one row, in or out.
inline constexpr size_t kMaxCopyRowBytes = size_t{1} << 30;

inline constexpr std::string_view kBinaryCopySignature{"PGCOPY\n\377\r\n\0", 11};

struct CopyColumn {
  std::string name;
  Type type;
  bool force_quote = false;
  bool force_not_null = false;
  bool force_null = false;
};

struct CopyFormat {
  enum class Kind : uint8_t { kText, kCsv, kBinary };
  enum class Header : uint8_t { kNone, kPresent, kMatch };

  bool is_csv() const { return kind == Kind::kCsv; }
  bool is_binary() const { return kind == Kind::kBinary; }

  Kind kind = Kind::kText;
  Header header = Header::kNone;
  char delimiter = '\t';
  char quote = '"';
  char escape = '"';
  std::string null = "\\N";
  std::string encoding;  // As FindEncoding names it. Empty for UTF-8.
  std::vector<CopyColumn> columns;
};

}  // namespace freshet
