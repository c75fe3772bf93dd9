// The type json: text that is known to be valid JSON, kept as it was written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "sql/types/arena.h"

namespace freshet {

// Of arrays and objects inside one another, in json and in jsonb. Deeper ones throw 54001.
inline constexpr size_t kMaxJsonDepth = 1000;
void CheckJsonDepth(size_t depth);

// In the order in which jsonb sorts.
enum class JsonKind : uint8_t { kNull, kString, kNumber, kBool, kArray, kObject };

std::string_view JsonKindName(JsonKind kind);  // As json_typeof gives it.

struct Json {
  JsonKind kind() const;
  Json trimmed() const;  // Without the white space around it.

  // Of a string, with its escapes resolved; \u0000 throws. It may point into `bytes`.
  std::string_view string(Arena& arena) const;

  std::string_view bytes;
};

// Goes through the elements of an array or the members of an object, as they were written.
//
//   for (JsonCursor cursor(json); cursor.Next();) Use(cursor.key(), cursor.value());
class JsonCursor {
 public:
  explicit JsonCursor(Json container);

  bool Next();
  Json key() const { return key_; }  // A string, of an object only.
  Json value() const { return value_; }

 private:
  std::string_view rest_;
  bool is_object_;
  Json key_;
  Json value_;
};

// Throws PostgreSQL's error unless `text` is one JSON value.
void CheckJson(std::string_view text);

// In quotes, with PostgreSQL's escapes.
void AppendJsonString(std::string_view text, std::string& out);

}  // namespace freshet
