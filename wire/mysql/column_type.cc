#include "wire/mysql/column_type.h"

#include <algorithm>

#include "sql/types/utf8.h"
#include "wire/mysql/text_converter.h"

namespace freshet::mysql {
namespace {

// Of an integer, a BIT or a YEAR, without the sign.
uint32_t MagnitudeBits(const ColumnType& type) {
  if (type.kind == TypeKind::kYear) return 12;
  if (type.kind == TypeKind::kBit) return type.size;
  return 8 * type.size - (type.is_unsigned ? 0 : 1);
}

bool IsAnyText(Type type) {
  return type.id == TypeId::kText || (type.id == TypeId::kVarchar && type.modifier < 0);
}

bool HoldsCharacters(Type type, size_t count) {
  const bool has_length = type.id == TypeId::kVarchar || type.id == TypeId::kChar;
  return IsAnyText(type) || (has_length && type.modifier >= 0 &&
                             static_cast<size_t>(VarcharLength(type.modifier)) >= count);
}

bool HoldsDigits(Type type, int64_t before_point, int64_t after_point) {
  if (type.id != TypeId::kNumeric) return false;
  const int32_t scale = NumericScale(type.modifier);
  return type.modifier < 0 ||
         (scale >= after_point && NumericPrecision(type.modifier) - scale >= before_point);
}

bool HoldsFraction(Type type, uint32_t decimals) {
  return type.modifier < 0 || static_cast<uint32_t>(type.modifier) >= decimals;
}

bool IntegerFitsIn(const ColumnType& type, Type target) {
  const uint32_t bits = MagnitudeBits(type);
  switch (target.id) {
    case TypeId::kBool:
      return type.kind != TypeKind::kYear && type.size == 1;
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kInt64:
      return bits < 8 * ValueWidth(target.id);
    case TypeId::kFloat32:
      return bits <= 24;
    case TypeId::kFloat64:
      return bits <= 53;
    case TypeId::kBytea:
      return type.kind == TypeKind::kBit;
    default:
      return IsAnyText(target) || HoldsDigits(target, bits * 30'103 / 100'000 + 1, 0);
  }
}

bool StringFitsIn(const ColumnType& type, Type target) {
  if (target.id == TypeId::kBytea) return true;
  if (type.is_binary())
    return target.id == TypeId::kUuid && type.kind == TypeKind::kChar && type.size == 16;
  if (target.id == TypeId::kJson || target.id == TypeId::kJsonb)
    return type.kind == TypeKind::kText;
  if (target.id == TypeId::kChar && type.kind != TypeKind::kChar) return false;
  return HoldsCharacters(target, type.size);
}

bool LabelsFitIn(const ColumnType& type, Type target) {
  size_t longest = 0;
  size_t all = 0;
  for (const std::string& label : type.labels) {
    longest = std::max(longest, CountCharacters(label));
    all += CountCharacters(label) + 1;
  }
  if (type.kind == TypeKind::kSet) return HoldsCharacters(target, all - 1);
  if (target.id != TypeId::kEnum) return HoldsCharacters(target, longest);
  return std::ranges::all_of(type.labels, [&](const std::string& label) {
    return std::ranges::count(EnumLabels(target), label) > 0;
  });
}

bool KeepsStrings(const ColumnType& from, const ColumnType& to) {
  const bool is_superset =
      to.charset == "utf8mb4" && (from.charset == "utf8mb3" || from.charset == "ascii");
  if (!to.is_string() || (from.charset != to.charset && !is_superset)) return false;
  // CHAR drops spaces at the end, and BINARY adds zeros.
  if (to.kind == TypeKind::kChar && from.kind != TypeKind::kChar) return false;
  if (to.kind == TypeKind::kChar && to.is_binary()) return to.size == from.size;
  // A TEXT's size counts bytes.
  const bool changes_unit = to.kind == TypeKind::kText && from.kind != TypeKind::kText;
  return to.size >= uint64_t{from.size} * (changes_unit && !to.is_binary() ? 4 : 1);
}

}  // namespace

std::optional<std::string> WhyUnreadable(const ColumnType& type) {
  if (type.kind == TypeKind::kUnknown) return "its type is not supported";
  if (type.is_string() && !type.is_binary() && !IsReadableCharset(type.charset))
    return "its character set, " + type.charset + ", is not supported";
  const auto is_doubtful = [&](const std::string& label) {
    return !IsValidText(label) ||
           (HasFourByteCharacters(type.charset) && label.find('?') != std::string::npos);
  };
  if (std::ranges::any_of(type.labels, is_doubtful))
    return "the server shows a label with \"?\" or with bytes that are not text, as it does for "
           "characters that it cannot print";
  return std::nullopt;
}

Type NaturalType(const ColumnType& type) {
  switch (type.kind) {
    case TypeKind::kBit:
      if (type.size == 1) return TypeId::kBool;
      [[fallthrough]];
    case TypeKind::kInteger:
    case TypeKind::kYear:
      for (const TypeId id : {TypeId::kInt16, TypeId::kInt32, TypeId::kInt64}) {
        if (IntegerFitsIn(type, id)) return id;
      }
      return NumericType(20, 0);
    case TypeKind::kFloat:
      return type.size == 4 ? TypeId::kFloat32 : TypeId::kFloat64;
    case TypeKind::kDecimal:
      return NumericType(static_cast<int>(type.size), static_cast<int>(type.scale));
    case TypeKind::kDate:
      return TypeId::kDate;
    case TypeKind::kDatetime:
      return TypeId::kTimestamp;
    case TypeKind::kTimestamp:
      return TypeId::kTimestampTz;
    case TypeKind::kTime:
      return TypeId::kInterval;
    case TypeKind::kChar:
    case TypeKind::kVarchar:  // Without a length, so that the upstream's can grow.
      return type.is_binary() ? TypeId::kBytea : TypeId::kVarchar;
    case TypeKind::kText:
      if (type.holds_json) return TypeId::kJsonb;
      return type.is_binary() ? TypeId::kBytea : TypeId::kText;
    case TypeKind::kJson:
      return TypeId::kJsonb;
    case TypeKind::kGeometry:
      return TypeId::kBytea;
    case TypeKind::kUuid:
      return TypeId::kUuid;
    case TypeKind::kInet:
      return TypeId::kInet;
    default:
      return TypeId::kText;
  }
}

bool FitsIn(const ColumnType& type, Type target) {
  const bool is_timestamp = target.id == TypeId::kTimestamp || target.id == TypeId::kTimestampTz;
  switch (type.kind) {
    case TypeKind::kInteger:
    case TypeKind::kBit:
    case TypeKind::kYear:
      return IntegerFitsIn(type, target);
    case TypeKind::kFloat:
      return target.id == TypeId::kFloat64 || target == NaturalType(type);
    case TypeKind::kDecimal:
      return IsAnyText(target) || HoldsDigits(target, int64_t{type.size} - type.scale, type.scale);
    case TypeKind::kDate:
      return IsAnyText(target) || is_timestamp || target.id == TypeId::kDate;
    case TypeKind::kDatetime:
    case TypeKind::kTimestamp:
      return IsAnyText(target) || (is_timestamp && HoldsFraction(target, type.scale));
    case TypeKind::kTime:
      return IsAnyText(target) || target == Type(TypeId::kInterval) ||
             (target.id == TypeId::kTime && HoldsFraction(target, type.scale));
    case TypeKind::kChar:
    case TypeKind::kVarchar:
    case TypeKind::kText:
      return StringFitsIn(type, target);
    case TypeKind::kEnum:
    case TypeKind::kSet:
      return LabelsFitIn(type, target);
    case TypeKind::kJson:
      return IsAnyText(target) || target.id == TypeId::kJson || target.id == TypeId::kJsonb;
    case TypeKind::kUuid:
    case TypeKind::kInet:
      return IsAnyText(target) || target == NaturalType(type);
    default:
      return target == NaturalType(type);
  }
}

bool KeepsValues(const ColumnType& from, const ColumnType& to) {
  if (from.is_string()) return KeepsStrings(from, to);
  if (from.kind != to.kind) return false;
  switch (from.kind) {
    case TypeKind::kInteger:
      return MagnitudeBits(to) >= MagnitudeBits(from) && (from.is_unsigned || !to.is_unsigned);
    case TypeKind::kDecimal:
      return to.size >= from.size && to.scale == from.scale &&
             (from.is_unsigned || !to.is_unsigned);
    case TypeKind::kEnum:  // A row keeps its label, if that is still there.
      return std::ranges::all_of(from.labels, [&](const std::string& label) {
        return std::ranges::count(to.labels, label) > 0;
      });
    case TypeKind::kSet:
      return std::ranges::mismatch(from.labels, to.labels).in1 == from.labels.end();
    default:
      return from == to;
  }
}

}  // namespace freshet::mysql
