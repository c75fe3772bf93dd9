#include "sql/parser/parse_type.h"

#include <charconv>
#include <optional>
#include <utility>

#include "sql/parser/flink_type.h"
#include "sql/parser/parse_name.h"

namespace freshet {
namespace {

struct KeywordType {
  std::string_view phrase;
  std::string_view name;
  bool takes_modifiers = false;
};

// A phrase comes before those that begin it.
constexpr KeywordType kKeywordTypes[] = {
    {"bigint", "int8"},
    {"bit varying", "varbit", true},
    {"bit", "bit", true},
    {"boolean", "bool"},
    {"char varying", "varchar", true},
    {"char", "bpchar", true},
    {"character varying", "varchar", true},
    {"character", "bpchar", true},
    {"dec", "numeric", true},
    {"decimal", "numeric", true},
    {"double precision", "float8"},
    {"float", "float8", true},
    {"int", "int4"},
    {"integer", "int4"},
    {"interval", "interval", true},
    {"national char varying", "varchar", true},
    {"national char", "bpchar", true},
    {"national character varying", "varchar", true},
    {"national character", "bpchar", true},
    {"nchar varying", "varchar", true},
    {"nchar", "bpchar", true},
    {"numeric", "numeric", true},
    {"real", "float4"},
    {"smallint", "int2"},
    {"time", "time", true},
    {"timestamp", "timestamp", true},
    {"varchar", "varchar", true},
};

const KeywordType* FindKeywordType(const TokenStream& in) {
  for (const KeywordType& type : kKeywordTypes) {
    if (in.At(type.phrase)) return &type;
  }
  return nullptr;
}

int32_t ParseModifier(TokenStream& in) {
  const bool negative = in.Accept("-");
  const std::string& digits = in.Peek().text;
  int32_t value = 0;
  const std::errc error = std::from_chars(digits.data(), digits.data() + digits.size(), value).ec;
  if (!in.At(TokenKind::kInteger) || error != std::errc()) throw in.SyntaxError();
  in.Take();
  return negative ? -value : value;
}

// FLOAT(p) is one of the two floating-point types, by its bits of precision.
std::string_view ParseFloatPrecision(TokenStream& in) {
  if (!in.Accept("(")) return "float8";
  const size_t position = in.position();
  const int32_t bits = ParseModifier(in);
  in.Expect(")");
  if (bits < 1 || bits > 53) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   bits < 1 ? "precision for type float must be at least 1 bit"
                            : "precision for type float must be less than 54 bits")
        .At(position);
  }
  return bits <= 24 ? "float4" : "float8";
}

ast::TypeName ParseKeywordType(TokenStream& in, const KeywordType& keyword) {
  ast::TypeName type{.name = {"pg_catalog", std::string(keyword.name), in.position()}};
  in.Expect(keyword.phrase);
  if (keyword.phrase == "float") {
    type.name.name = ParseFloatPrecision(in);
  } else if (keyword.takes_modifiers) {
    type.modifiers = ParseTypeModifiers(in);
  }
  if (keyword.phrase == "time" || keyword.phrase == "timestamp") {
    if (!in.Accept("without time zone") && in.Accept("with time zone")) type.name.name += "tz";
  }
  if (keyword.phrase == "interval" && type.modifiers.empty()) ParseIntervalRange(in, type);
  return type;
}

ast::TypeName ParseNamedType(TokenStream& in) {
  if (!AtFunctionName(in)) throw in.SyntaxError();
  ast::TypeName type;
  type.name.position = in.position();
  type.name.name = in.Take().text;
  if (in.Accept(".")) {
    type.name.schema = type.name.name;
    type.name.name = ParseLabel(in).text;
  }
  if (in.Accept(".")) {
    type.name.database = std::exchange(type.name.schema, type.name.name);
    type.name.name = ParseLabel(in).text;
  }
  type.modifiers = ParseTypeModifiers(in);
  return type;
}

std::optional<IntervalField> PeekIntervalField(const TokenStream& in) {
  using enum IntervalField;
  if (in.At("year")) return kYear;
  if (in.At("month")) return kMonth;
  if (in.At("day")) return kDay;
  if (in.At("hour")) return kHour;
  if (in.At("minute")) return kMinute;
  if (in.At("second")) return kSecond;
  return std::nullopt;
}

bool IsIntervalRange(IntervalField first, IntervalField last) {
  using enum IntervalField;
  return first < last && (last == kMonth || first >= kDay);
}

ast::TypeName ParseStructType(TokenStream& in) {
  const TokenStream::Nesting nesting = in.NestExpression();
  ast::TypeName type{.name = {"", "struct", in.position()}, .kind = ast::TypeName::Kind::kStruct};
  in.Expect("struct <");
  for (ast::TypedName& field : ParseList(in, ParseTypedName)) {
    type.field_names.push_back(std::move(field.name));
    type.members.push_back(std::move(field.type));
  }
  in.ExpectClosingAngle();
  return type;
}

ast::TypeName ParseMapType(TokenStream& in) {
  const TokenStream::Nesting nesting = in.NestExpression();
  ast::TypeName type{.name = {"", "map", in.position()}, .kind = ast::TypeName::Kind::kMap};
  in.Expect("map (");
  type.members.push_back(ParseTypeName(in));
  in.Expect(",");
  type.members.push_back(ParseTypeName(in));
  in.Expect(")");
  return type;
}

ast::TypeName ParseElementType(TokenStream& in) {
  if (in.At("struct <")) return ParseStructType(in);
  if (in.At("map (")) return ParseMapType(in);
  const KeywordType* keyword = FindKeywordType(in);
  ast::TypeName type = ParseLiteralTypeName(in);
  if (keyword != nullptr && keyword->name == "bpchar" && type.modifiers.empty()) {
    type.modifiers = {1};
  }
  return type;
}

// [], [3][3], ARRAY or ARRAY[3], which all mean the same.
bool ParseArrayBounds(TokenStream& in) {
  if (in.Accept("array")) {
    if (in.Accept("[")) {
      in.Expect(TokenKind::kInteger);
      in.Expect("]");
    }
    return true;
  }
  const bool is_array = in.At("[");
  while (in.Accept("[")) {
    if (in.At(TokenKind::kInteger)) in.Take();
    in.Expect("]");
  }
  return is_array;
}

}  // namespace

ast::TypeName ParseTypeName(TokenStream& in) {
  if (in.is_flink()) return flink::ParseType(in);
  ast::TypeName type = ParseElementType(in);
  type.is_array = ParseArrayBounds(in);
  return type;
}

ast::TypeName ParseLiteralTypeName(TokenStream& in) {
  const KeywordType* keyword = FindKeywordType(in);
  return keyword != nullptr ? ParseKeywordType(in, *keyword) : ParseNamedType(in);
}

ast::TypedName ParseTypedName(TokenStream& in) {
  ast::Name name = ParseName(in);
  return {std::move(name), ParseTypeName(in)};
}

std::vector<int32_t> ParseTypeModifiers(TokenStream& in) {
  if (!in.At("(")) return {};
  return ParseParenthesizedList(in, ParseModifier);
}

bool AtKeywordTypedLiteral(const TokenStream& in) {
  const KeywordType* keyword = FindKeywordType(in);
  if (keyword == nullptr) return false;
  const bool has_several_words = keyword->phrase.find(' ') != std::string_view::npos;
  return has_several_words || in.At(TokenKind::kString, 1) ||
         in.AtAny({"(", "with time zone", "without time zone"}, 1);
}

void ParseIntervalRange(TokenStream& in, ast::TypeName& type) {
  const std::optional<IntervalField> first = PeekIntervalField(in);
  if (!first) return;
  in.Take();
  ast::IntervalRange range{*first, *first};
  if (in.Accept("to")) {
    const std::optional<IntervalField> last = PeekIntervalField(in);
    if (!last || !IsIntervalRange(*first, *last)) throw in.SyntaxError();
    in.Take();
    range.last = *last;
  }
  if (range.last == IntervalField::kSecond) type.modifiers = ParseTypeModifiers(in);
  type.interval_range = range;
}

}  // namespace freshet
