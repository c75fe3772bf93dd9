// Matches the names of a record's fields to columns: exactly first, and then ignoring case.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "wire/formats/json_token.h"

namespace freshet {

// Appends valid text as Java's toUpperCase gives it, but for the few letters that become two.
void AppendUpperCaseName(std::string_view name, std::string& out);

struct FieldMatch {
  uint32_t column;
  bool exact;
};

class FieldNames {
 public:
  // Columns are numbered from 0 as they are added.
  void AddColumn(const std::string& name);

  // `name` is a string. Of columns that differ from it only in case, the first is taken.
  std::optional<FieldMatch> Find(const JsonValue& name);
  std::optional<FieldMatch> FindText(std::string_view name);

 private:
  absl::flat_hash_map<std::string, uint32_t> exact_;
  absl::flat_hash_map<std::string, uint32_t> lowered_;
  std::string unescaped_;
  std::string scratch_;
};

}  // namespace freshet
