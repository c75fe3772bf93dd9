#include "wire/mysql/column_definition.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>

namespace freshet::mysql {
namespace {

struct TypeWord {
  std::string_view word;
  TypeKind kind;
  uint32_t size = 0;  // Unless it is given.
  const char* charset = "";
};

constexpr uint32_t kMediumBytes = (1 << 24) - 1;

// clang-format off
constexpr TypeWord kTypeWords[] = {
    {"bool", TypeKind::kInteger, 1}, {"boolean", TypeKind::kInteger, 1},
    {"tinyint", TypeKind::kInteger, 1}, {"int1", TypeKind::kInteger, 1},
    {"smallint", TypeKind::kInteger, 2}, {"int2", TypeKind::kInteger, 2},
    {"mediumint", TypeKind::kInteger, 3}, {"int3", TypeKind::kInteger, 3},
    {"int", TypeKind::kInteger, 4}, {"integer", TypeKind::kInteger, 4},
    {"int4", TypeKind::kInteger, 4}, {"bigint", TypeKind::kInteger, 8},
    {"int8", TypeKind::kInteger, 8}, {"serial", TypeKind::kInteger, 8},
    {"bit", TypeKind::kBit, 1}, {"year", TypeKind::kYear},
    {"float", TypeKind::kFloat, 4}, {"float4", TypeKind::kFloat, 4},
    {"double", TypeKind::kFloat, 8}, {"float8", TypeKind::kFloat, 8}, {"real", TypeKind::kFloat, 8},
    {"decimal", TypeKind::kDecimal, 10}, {"numeric", TypeKind::kDecimal, 10},
    {"dec", TypeKind::kDecimal, 10}, {"fixed", TypeKind::kDecimal, 10},
    {"date", TypeKind::kDate}, {"datetime", TypeKind::kDatetime},
    {"timestamp", TypeKind::kTimestamp}, {"time", TypeKind::kTime},
    {"char", TypeKind::kChar, 1}, {"character", TypeKind::kChar, 1},
    {"nchar", TypeKind::kChar, 1, "utf8mb3"}, {"binary", TypeKind::kChar, 1, "binary"},
    {"varchar", TypeKind::kVarchar}, {"nvarchar", TypeKind::kVarchar, 0, "utf8mb3"},
    {"varbinary", TypeKind::kVarchar, 0, "binary"},
    {"tinytext", TypeKind::kText, UINT8_MAX}, {"tinyblob", TypeKind::kText, UINT8_MAX, "binary"},
    {"text", TypeKind::kText, UINT16_MAX}, {"blob", TypeKind::kText, UINT16_MAX, "binary"},
    {"mediumtext", TypeKind::kText, kMediumBytes},
    {"mediumblob", TypeKind::kText, kMediumBytes, "binary"},
    {"longtext", TypeKind::kText, UINT32_MAX}, {"longblob", TypeKind::kText, UINT32_MAX, "binary"},
    {"enum", TypeKind::kEnum}, {"set", TypeKind::kSet}, {"json", TypeKind::kJson},
    {"geometry", TypeKind::kGeometry}, {"point", TypeKind::kGeometry},
    {"linestring", TypeKind::kGeometry}, {"polygon", TypeKind::kGeometry},
    {"multipoint", TypeKind::kGeometry}, {"multilinestring", TypeKind::kGeometry},
    {"multipolygon", TypeKind::kGeometry}, {"geometrycollection", TypeKind::kGeometry},
    {"geomcollection", TypeKind::kGeometry},
    {"uuid", TypeKind::kUuid, 16}, {"inet4", TypeKind::kInet, 4}, {"inet6", TypeKind::kInet, 16}};
// clang-format on

void ReadLabels(TokenCursor list, ColumnType& type) {
  while (!list.empty()) {
    const TokenCursor item = list.TakeItem();
    if (item.rest().size() != 1 || item.Peek().kind != Token::Kind::kString) {
      type = {};  // Given in hexadecimal.
      return;
    }
    std::string& label = type.labels.emplace_back(item.Peek().text);
    label.erase(label.find_last_not_of(' ') + 1);
  }
}

std::optional<uint32_t> TakeTypeArgument(TokenCursor& list) {
  uint32_t number = 0;
  if (!absl::SimpleAtoi(list.TakeItem().Peek().text, &number)) return std::nullopt;
  return number;
}

void ReadTypeArguments(TokenCursor list, ColumnType& type) {
  constexpr uint32_t kFloatBits = 24;
  if (type.has_labels()) return ReadLabels(list, type);
  const std::optional<uint32_t> first = TakeTypeArgument(list);
  const std::optional<uint32_t> second = TakeTypeArgument(list);
  if (!first) return;
  switch (type.kind) {
    case TypeKind::kFloat:
      if (second) type.scale = *second + 1;
      if (!second && *first > kFloatBits) type.size = 8;
      break;
    case TypeKind::kDatetime:
    case TypeKind::kTimestamp:
    case TypeKind::kTime:
      type.scale = *first;
      break;
    case TypeKind::kBit:
    case TypeKind::kDecimal:
    case TypeKind::kChar:
    case TypeKind::kVarchar:
    case TypeKind::kText:
      type.size = *first;
      type.scale = second.value_or(0);
      break;
    case TypeKind::kYear:
      if (*first == 2) type = {};  // Queries give only two of its digits.
      break;
    default:  // A width for display.
      break;
  }
}

ColumnType ParseColumnType(TokenCursor& in, Dialect dialect) {
  const bool is_national = in.Accept("NATIONAL");
  const std::string word = absl::AsciiStrToLower(in.Take().text);
  const TypeWord* found = std::ranges::find(kTypeWords, word, &TypeWord::word);
  if (found == std::end(kTypeWords)) return {};
  ColumnType type{.kind = found->kind,
                  .size = found->size,
                  .is_unsigned = word == "serial",
                  .charset = is_national ? "utf8mb3" : found->charset};
  if (type.kind == TypeKind::kChar && in.AcceptAny({"VARYING", "VARCHAR"}))
    type.kind = TypeKind::kVarchar;
  if (word == "real" && dialect.reads_real_as_float()) type.size = 4;
  if (type.kind == TypeKind::kJson && dialect.is_mariadb)
    type = {.kind = TypeKind::kText, .size = UINT32_MAX, .holds_json = true, .charset = "utf8mb4"};
  in.Accept("PRECISION");
  ReadTypeArguments(in.TakeGroup(), type);
  return type;
}

// How MariaDB shows a JSON column.
bool IsJsonCheck(TokenCursor condition, const std::string& column) {
  return condition.Accept("json_valid") && condition.TakeGroup().Peek().text == column &&
         condition.empty();
}

void ReadColumnAttribute(TokenCursor& in, DeclaredColumn& column) {
  ColumnType& type = column.type;
  if (const std::optional<std::string> charset = AcceptCharset(in)) {
    if (!charset->empty()) SetCharset(type, *charset);
  } else if (in.Accept("ASCII")) {
    SetCharset(type, "latin1");
  } else if (in.Accept("UNICODE")) {
    SetCharset(type, "ucs2");
  } else if (in.Accept("BYTE")) {
    SetCharset(type, "binary");
  } else if (in.AcceptAny({"UNSIGNED", "ZEROFILL"})) {
    type.is_unsigned = true;
  } else if (in.Accept({"NOT", "NULL"}) || in.Accept("PRIMARY")) {
    column.not_null = true;
  } else if (in.AcceptAny({"AUTO_INCREMENT", "SERIAL"})) {
    column.is_numbered = column.not_null = true;
  } else if (in.Accept("AS")) {
    column.is_generated = column.is_virtual = true;
  } else if (in.AcceptAny({"STORED", "PERSISTENT"})) {
    column.is_virtual = false;
  } else if (in.Accept("COMPRESSED")) {
    type = {};
  } else if (in.Accept("CHECK")) {
    if (IsJsonCheck(in.TakeGroup(), column.name)) type.holds_json = type.kind == TypeKind::kText;
  } else {
    in.AcceptAny({"DEFAULT", "REFERENCES", "."});  // A name after these is no keyword.
    in.Skip();
  }
}

}  // namespace

DeclaredColumn ParseDeclaredColumn(TokenCursor& in, const std::string& table_charset,
                                   Dialect dialect) {
  DeclaredColumn column{.name = in.Take().text};
  column.is_numbered = column.not_null = in.Peek().Is("SERIAL");
  column.type = ParseColumnType(in, dialect);
  while (!in.empty() && !in.Peek().IsAny({"FIRST", "AFTER"})) ReadColumnAttribute(in, column);
  if (column.type.charset.empty()) SetCharset(column.type, table_charset);
  return column;
}

// A collation's name begins with its character set's, but for MariaDB's that suit several. Those
// give an empty name.
std::optional<std::string> AcceptCharset(TokenCursor& in) {
  if (!in.AcceptAny({"CHARSET", "COLLATE"}) && !in.Accept({"CHARACTER", "SET"}) &&
      !in.Accept({"CHAR", "SET"}))
    return std::nullopt;
  in.Accept("=");
  std::string name = absl::AsciiStrToLower(in.Take().text);
  name = name.substr(0, name.find('_'));
  if (name.starts_with("uca")) return "";
  return name == "utf8" ? "utf8mb3" : name;
}

void SetCharset(ColumnType& type, const std::string& charset) {
  if (type.is_string() || type.has_labels()) type.charset = charset;
}

}  // namespace freshet::mysql
