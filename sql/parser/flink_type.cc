#include "sql/parser/flink_type.h"

#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/flink_interval.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_type.h"

namespace freshet::flink {
namespace {

struct TypeSynonym {
  std::string_view phrase;
  std::string_view name;
  bool takes_modifiers = false;
};

// A phrase comes before those that begin it.
constexpr TypeSynonym kTypeSynonyms[] = {
    {"bigint", "bigint"},
    {"binary varying", "varbinary", true},
    {"binary", "binary", true},
    {"boolean", "boolean"},
    {"bytes", "bytes"},
    {"char varying", "varchar", true},
    {"char", "char", true},
    {"character varying", "varchar", true},
    {"character", "char", true},
    {"date", "date"},
    {"dec", "decimal", true},
    {"decimal", "decimal", true},
    {"double precision", "double"},
    {"double", "double"},
    {"float", "float"},
    {"int", "int"},
    {"integer", "int"},
    {"numeric", "decimal", true},
    {"real", "float"},
    {"smallint", "smallint"},
    {"string", "string"},
    {"time", "time", true},
    {"timestamp", "timestamp", true},
    {"timestamp_ltz", "timestamp_ltz", true},
    {"tinyint", "tinyint"},
    {"varbinary", "varbinary", true},
    {"varchar", "varchar", true},
};

void ParseZoneWords(TokenStream& in, ast::TypeName& type) {
  in.Refuse("with time zone", "a type WITH TIME ZONE");
  if (in.Accept("without time zone")) return;
  if (type.name.name == "timestamp" && in.Accept("with local time zone"))
    type.name.name = "timestamp_ltz";
}

ast::TypeName ParseScalarType(TokenStream& in) {
  const size_t position = in.position();
  if (in.AtAny({"raw", "variant", "structured", "descriptor"}))
    throw NotSupported("this type", position);
  for (const TypeSynonym& synonym : kTypeSynonyms) {
    if (!in.Accept(synonym.phrase)) continue;
    ast::TypeName type = MakeTypeName(std::string(synonym.name), position);
    if (synonym.takes_modifiers) type.modifiers = ParseTypeModifiers(in);
    if (synonym.name == "time" || synonym.name == "timestamp") ParseZoneWords(in, type);
    return type;
  }
  return ParseLiteralTypeName(in);
}

ast::TypeName ParseRowType(TokenStream& in) {
  ast::TypeName type = MakeTypeName("row", in.Take().position);
  type.kind = ast::TypeName::Kind::kStruct;
  const bool has_angles = in.Accept("<");
  if (!has_angles) in.Expect("(");
  do {
    type.field_names.push_back(ParseLabel(in));
    type.members.push_back(ParseType(in));
    if (in.At(TokenKind::kString)) in.Take();  // The field's description.
  } while (in.Accept(","));
  if (has_angles) {
    in.ExpectClosingAngle();
  } else {
    in.Expect(")");
  }
  return type;
}

ast::TypeName ParseCollectionType(TokenStream& in) {
  const Token& word = in.Take();
  ast::TypeName type = MakeTypeName(word.text, word.position);
  in.Expect("<");
  type.members.push_back(ParseType(in));
  if (word.text == "map") {
    type.kind = ast::TypeName::Kind::kMap;
    in.Expect(",");
    type.members.push_back(ParseType(in));
  }
  in.ExpectClosingAngle();
  return type;
}

bool ParseNotNull(TokenStream& in) { return !in.Accept("null") && in.Accept("not null"); }

// INT ARRAY is ARRAY<INT>.
ast::TypeName ParseTypeSuffixes(TokenStream& in, ast::TypeName element, bool* not_null) {
  const TokenStream::Nesting nesting = in.NestExpression();
  const bool says_not_null = ParseNotNull(in);
  if (!in.AtAny({"array", "multiset"})) {
    if (not_null != nullptr) *not_null = says_not_null;
    return element;
  }
  ast::TypeName collection = MakeTypeName(in.Take().text, element.name.position);
  collection.members.push_back(std::move(element));
  return ParseTypeSuffixes(in, std::move(collection), not_null);
}

ast::TypeName ParseTypeBeforeSuffixes(TokenStream& in) {
  if (in.At("row")) return ParseRowType(in);
  if (in.AtAny({"array", "multiset", "map"})) return ParseCollectionType(in);
  if (in.At("interval")) return ParseIntervalType(in);
  return ParseScalarType(in);
}

}  // namespace

ast::TypeName MakeTypeName(std::string name, size_t position) {
  return {.name = {.name = std::move(name), .position = position}};
}

ast::TypeName ParseType(TokenStream& in, bool* not_null) {
  const TokenStream::Nesting nesting = in.NestQuery();
  return ParseTypeSuffixes(in, ParseTypeBeforeSuffixes(in), not_null);
}

}  // namespace freshet::flink
