// Scalar values as text, the way that Flink's JSON and CSV have them.
#pragma once

#include <string>
#include <string_view>

#include "sql/types/column.h"
#include "sql/types/sql_error.h"
#include "wire/formats/java_style.h"

namespace freshet {

// The modifier that makes a smallint a TINYINT.
inline constexpr int32_t kOneByteModifier = 8;

inline bool IsCharacterType(TypeId id) {
  return id == TypeId::kText || id == TypeId::kVarchar || id == TypeId::kChar;
}

// These throw SqlError if the value does not fit, and then have added nothing. Text is neither cut
// nor padded, and a timestamp keeps milliseconds, or microseconds if its precision is over 3.
void ParseJavaValue(std::string_view text, const JavaStyle& style, ColumnBuilder& out);
Timestamp ParseJavaTimestamp(std::string_view text, Type type, bool is_iso);
void AddCheckedInteger(int64_t value, ColumnBuilder& out);

// Whether the value that caused `error` is NULL in a row that goes on. A decimal that is too large
// always is.
inline bool IsForgiven(const SqlError& error, const JavaStyle& style) {
  return style.forgives_values || error.state() == SqlState::kNumericValueOutOfRange;
}

// Says whether it wrote a number or a boolean, as opposed to text that may need quotes.
bool AppendJavaValue(Type type, std::string_view cell, const JavaStyle& style, std::string& out);

}  // namespace freshet
