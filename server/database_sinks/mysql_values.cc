#include "server/database_sinks/mysql_values.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/database_sinks/target_errors.h"
#include "sql/functions/to_json.h"
#include "sql/types/byte_strings.h"
#include "sql/types/cell.h"
#include "sql/types/text_format.h"
#include "sql/types/utf8.h"
#include "wire/mysql/connection.h"

namespace freshet {
namespace {

using mysql::TypeKind;

constexpr int32_t kMaxMysqlDigits = 65;
constexpr int32_t kMaxMysqlDecimals = 30;
constexpr std::string_view kDecimalDigits = "0123456789";

bool GoesAsJson(Type type) { return type.id >= TypeId::kJson && type.id <= TypeId::kMap; }

bool HoldsPackedUuid(const mysql::ColumnType& type) {
  return type.is_string() && type.is_binary() && type.size == kUuidBytes;
}

bool MysqlColumnTakesValues(const mysql::ColumnType& target, Type type) {
  if (type.id == TypeId::kBytea) return target.is_string() && target.is_binary();
  const bool is_text = type.id == TypeId::kText || type.id == TypeId::kVarchar ||
                       type.id == TypeId::kChar || type.id == TypeId::kEnum;
  const bool is_number = type.id >= TypeId::kInt16 && type.id <= TypeId::kNumeric;
  switch (target.kind) {
    case TypeKind::kInteger:
      return is_number || type.id == TypeId::kBool;
    case TypeKind::kBit:
      return type.id == TypeId::kBool;
    case TypeKind::kFloat:
    case TypeKind::kDecimal:
      return is_number;
    case TypeKind::kDate:
      return type.id == TypeId::kDate;
    case TypeKind::kDatetime:
    case TypeKind::kTimestamp:
      return type.id >= TypeId::kDate && type.id <= TypeId::kTimestampTz;
    case TypeKind::kTime:
      return type.id == TypeId::kTime;
    case TypeKind::kEnum:
      return is_text;
    case TypeKind::kJson:
      return is_text || GoesAsJson(type);
    case TypeKind::kUuid:
      return is_text || type.id == TypeId::kUuid;
    case TypeKind::kInet:
      return is_text || type.id == TypeId::kInet;
    default:
      return target.is_string();
  }
}

// Whether keys that are equal here are equal there, and no others but for those that Append
// refuses.
bool MysqlColumnKeepsKeys(const mysql::ColumnType& target, Type type) {
  const bool is_float = type.id == TypeId::kFloat32 || type.id == TypeId::kFloat64;
  if (is_float || target.kind == TypeKind::kFloat)
    return is_float && target.kind == TypeKind::kFloat && target.size == 8 && target.scale == 0;
  if (target.is_string()) return !HasSeveralForms(type) || type.id == TypeId::kChar;
  if (target.kind == TypeKind::kUuid) return type.id == TypeId::kUuid;
  if (target.kind == TypeKind::kInet) return type.id == TypeId::kInet;
  return true;
}

std::string MysqlDecimalFor(int32_t modifier) {
  if (modifier >= 0) {
    const int32_t precision = NumericPrecision(modifier);
    const int32_t scale = NumericScale(modifier);
    if (precision <= kMaxMysqlDigits && scale >= 0 &&
        scale <= std::min(precision, kMaxMysqlDecimals))
      return fmt::format("DECIMAL({}, {})", precision, scale);
  }
  return fmt::format("DECIMAL({}, {})", kMaxMysqlDigits, kMaxMysqlDecimals);
}

}  // namespace

bool MysqlColumnTakes(const mysql::ColumnType& target, const SinkColumn& source) {
  return MysqlColumnTakesValues(target, source.type) &&
         (!source.is_key || MysqlColumnKeepsKeys(target, source.type));
}

std::string MysqlTypeFor(const SinkColumn& source) {
  switch (source.type.id) {
    case TypeId::kBool:
      return "BOOLEAN";
    case TypeId::kInt16:
      return "SMALLINT";
    case TypeId::kInt32:
      return "INT";
    case TypeId::kInt64:
      return "BIGINT";
    case TypeId::kFloat32:
    case TypeId::kFloat64:
      return "DOUBLE";
    case TypeId::kNumeric:
      return MysqlDecimalFor(source.type.modifier);
    case TypeId::kDate:
      return "DATE";
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return "DATETIME(6)";
    case TypeId::kTime:
      return "TIME(6)";
    case TypeId::kUuid:
      return "CHAR(36)";
    case TypeId::kBytea:
      return source.is_key ? "VARBINARY(255)" : "LONGBLOB";
    default:
      if (source.is_key) return "VARCHAR(255) COLLATE utf8mb4_bin";
      return GoesAsJson(source.type) ? "JSON" : "LONGTEXT CHARACTER SET utf8mb4";
  }
}

MysqlLiterals::MysqlLiterals(mysql::DeclaredColumn target, bool is_key)
    : target_(std::move(target)), is_key_(is_key) {}

std::optional<RowFault> MysqlLiterals::Append(const Column& values, size_t row, std::string& out) {
  const mysql::ColumnType& type = target_.type;
  if (values.IsNull(row)) {
    // These would get the next number, or the present time.
    if (target_.is_numbered || (target_.not_null && type.kind == TypeKind::kTimestamp))
      return CannotHold("NULL");
    out += "NULL";
    return std::nullopt;
  }
  Print(values, row);
  if (type.kind <= TypeKind::kDecimal) return AppendNumber(out);
  if (type.has_date() || type.kind == TypeKind::kTime) return AppendTemporal(values.type(), out);
  return type.is_string() && type.is_binary() ? AppendBytes(out) : AppendString(out);
}

void MysqlLiterals::Print(const Column& values, size_t row) {
  const TypeId id = values.type().id;
  text_.clear();
  if (id == TypeId::kBool && target_.type.is_string()) {
    text_ += values.values<bool>()[row] ? "true" : "false";
  } else if (id == TypeId::kBool) {
    text_ += values.values<bool>()[row] ? '1' : '0';
  } else if (id == TypeId::kBytea || (id == TypeId::kUuid && HoldsPackedUuid(target_.type))) {
    text_ += values.values<std::string_view>()[row];
  } else if (id == TypeId::kChar) {
    text_ += values.values<Char>()[row].trimmed();
  } else if (GoesAsJson(values.type())) {
    AppendAsJson(values.type(), CellAt(values, row, cell_), text_);
  } else {
    AppendText(values, row, text_);
  }
}

// Up to the last that is not zero.
size_t MysqlLiterals::CountDecimals() const {
  const size_t point = text_.find('.');
  return point == std::string::npos ? 0 : text_.find_last_not_of('0') - point;
}

std::optional<RowFault> MysqlLiterals::AppendNumber(std::string& out) const {
  const mysql::ColumnType& type = target_.type;
  if (!absl::ascii_isdigit(text_.back())) return CannotHold(text_);  // NaN or an infinity.
  const size_t exponent = text_.find('e');
  if (type.kind == TypeKind::kFloat) {
    out.append(text_).append(exponent == std::string::npos ? "e0" : "");
    return std::nullopt;
  }
  // Only a float has an exponent, and with a positive one it is whole or far too large.
  const bool is_whole =
      exponent == std::string::npos ? CountDecimals() == 0 : text_[exponent + 1] == '+';
  if (type.kind == TypeKind::kInteger && !is_whole) return CannotHold("a fraction");
  if (is_key_ && CountDecimals() > type.scale) return ChangedKeyFault();
  const size_t whole_digits = std::min(text_.find('.'), text_.size()) - (text_[0] == '-' ? 1 : 0);
  if (whole_digits > size_t{kMaxMysqlDigits}) return CannotHold("so large a number");
  out += text_;
  return std::nullopt;
}

std::optional<RowFault> MysqlLiterals::AppendTemporal(Type type, std::string& out) {
  constexpr size_t kYearDigits = 4;
  if (type.id != TypeId::kTime &&
      (text_.find_first_not_of(kDecimalDigits) != kYearDigits || text_.ends_with("BC")))
    return CannotHold(text_);
  if (type.id == TypeId::kTimestampTz) text_.resize(text_.rfind('+'));
  if (is_key_ && CountDecimals() > target_.type.scale) return ChangedKeyFault();
  // Not TIME'...', of which MySQL 8.4 finds none in a list after IN.
  if (type.id != TypeId::kTime) out += type.id == TypeId::kDate ? "DATE" : "TIMESTAMP";
  mysql::AppendQuotedText(text_, out);
  return std::nullopt;
}

std::optional<RowFault> MysqlLiterals::AppendBytes(std::string& out) const {
  if (target_.type.kind == TypeKind::kChar && text_.size() < target_.type.size)
    return CannotHold("fewer bytes than its length without padding them");
  out += "X'";
  AppendHex(text_, out);
  out += '\'';
  return std::nullopt;
}

std::optional<RowFault> MysqlLiterals::AppendString(std::string& out) const {
  const mysql::ColumnType& type = target_.type;
  // The server would take "2" for the second label.
  if (type.kind == TypeKind::kEnum && std::ranges::count(type.labels, text_) == 0)
    return CannotHold("a value that is none of its labels");
  if (is_key_ && type.is_string() && text_.ends_with(' ') &&
      (type.kind == TypeKind::kChar || CountCharacters(text_) > type.size))
    return ChangedKeyFault();
  mysql::AppendQuotedText(text_, out);
  return std::nullopt;
}

RowFault MysqlLiterals::CannotHold(std::string_view what) const {
  return {fmt::format("the target's column \"{}\" cannot hold {}", target_.name, what)};
}

}  // namespace freshet
