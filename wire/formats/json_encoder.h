// Writes a row as a JSON object, which JsonDecoder reads back exactly, but for what JSON cannot
// say: an array's lower bounds, the dimensions of an array of JSON, and JSON's own null, which
// comes back as NULL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/array.h"
#include "sql/types/batch.h"
#include "wire/formats/decoding.h"
#include "wire/formats/java_style.h"

namespace freshet {

struct JsonStyle {
  enum class Instants : uint8_t { kText, kTextWithoutZone, kMillis, kMicros };

  Instants instants = Instants::kText;  // How a finite timestamptz is written, in UTC.
  bool quotes_json = false;             // json and jsonb are strings, as Debezium has them.
  std::optional<JavaStyle> java;        // In place of both.
};

// A JSON Schema for what JsonEncoder writes, which says the type of each scalar field.
std::string JsonSchemaOf(std::span<const MessageField> fields, std::string_view title,
                         const JsonStyle& style);

class JsonEncoder {
 public:
  // Throws SqlError for a map whose keys are not scalars.
  explicit JsonEncoder(std::span<const MessageField> fields, const JsonStyle& style = {});

  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  void WriteColumn(const Column& column, size_t row, std::string& out);
  void Write(Type type, Cell value, std::string& out);
  void WriteScalar(Type type, std::string_view value, bool is_key, std::string& out);
  void WriteAsJava(Type type, std::string_view value, bool is_key, std::string& out);
  void WriteString(std::string_view text, std::string& out) const;
  void WriteInstant(std::string_view value, std::string& out);
  void WriteArray(Type element, Array array, size_t level, size_t position, std::string& out);
  void WriteMembers(Type type, std::string_view value, std::string& out);

  JsonStyle style_;
  bool omits_nulls_;
  std::vector<std::string> prefixes_;  // What comes before each value, as in ,"name":

  // Kept only to reuse their memory.
  std::string cell_;
  std::string text_;
};

}  // namespace freshet
