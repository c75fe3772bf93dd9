// Converts JSON values to one column's type. Numbers go from their digits, never through a double.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/column.h"
#include "wire/formats/java_style.h"
#include "wire/formats/json_token.h"
#include "wire/formats/timestamp_unit.h"

namespace freshet {

class JsonNested;
struct PartMisfit;

// Says why a value does not fit its column.
[[noreturn]] void ThrowMisfit(std::string cause);

// From a date and a time that can mean only one thing, or a count of `unit`. Throws SqlError.
Timestamp ParseMessageTimestamp(std::string_view text, std::optional<TimestampUnit> unit);

class JsonColumn {
 public:
  JsonColumn(Type type, std::optional<TimestampUnit> unit, std::optional<JavaStyle> java = {});
  JsonColumn(JsonColumn&& other) noexcept;
  ~JsonColumn();

  ColumnBuilder& builder() { return builder_; }

  // Throws SqlError if the value does not fit, and then has added nothing.
  void Append(const JsonValue& value) {
    const Type type = builder_.type();
    if (value.kind == JsonValue::Kind::kInteger && type.id == TypeId::kInt64) {
      builder_.Append(value.integer);
    } else if (value.kind == JsonValue::Kind::kString && type.id == TypeId::kText) {
      builder_.Append(builder_.arena().Copy(value.unquoted()));
    } else {
      Convert(value);
    }
  }

  // The first part of the last nested value that was forgiven, and is NULL. Lasts until Append.
  const PartMisfit* ForgivenPart(const JsonValue& value) const;

 private:
  void Convert(const JsonValue& value);
  void ConvertAsJava(const JsonValue& value);
  void ConvertScalar(const JsonValue& value);
  template <typename Integer>
  void AppendInteger(const JsonValue& value);
  void AppendTimestamp(const JsonValue& value);
  Timestamp ToTimestamp(const JsonValue& value);

  // A string's characters, or anything else as it was written. Lasts until the next call.
  std::string_view TextOf(const JsonValue& value);

  ColumnBuilder builder_;
  std::optional<TimestampUnit> unit_;
  std::optional<JavaStyle> java_;
  std::unique_ptr<JsonNested> nested_;  // For an array, record or map.
  std::string unescaped_;
  std::string last_timestamp_text_;
  Timestamp last_timestamp_{};
};

}  // namespace freshet
