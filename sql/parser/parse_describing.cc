#include "sql/parser/parse_describing.h"

#include <string_view>
#include <utility>

#include "sql/parser/parse_name.h"

namespace freshet {
namespace {

using ast::Described;
using Form = ast::ShowCatalog::Form;

struct KindWords {
  Described kind;
  std::string_view one;
  std::string_view many;
};

constexpr KindWords kKinds[] = {
    {Described::kTable, "table", "tables"},
    {Described::kSource, "source", "sources"},
    {Described::kView, "view", "views"},
    {Described::kMaterializedView, "materialized view", "materialized views"},
    {Described::kSink, "sink", "sinks"},
    {Described::kIndex, "index", "indexes"},
    {Described::kType, "type", "types"},
    {Described::kSequence, "sequence", "sequences"},
    {Described::kSchema, "schema", "schemas"},
    {Described::kRole, "role", "roles"},
    {Described::kDatabase, "database", "databases"},
    {Described::kSecret, "secret", "secrets"},
    {Described::kConnection, "connection", "connections"},
};

Described ParseKind(TokenStream& in) {
  for (const KindWords& words : kKinds) {
    if (in.Accept(words.one)) return words.kind;
  }
  throw in.SyntaxError();
}

bool LivesInSchema(Described kind) {
  return kind != Described::kSchema && kind != Described::kRole && kind != Described::kDatabase;
}

ast::QualifiedName ParseObjectName(TokenStream& in, Described kind) {
  if (LivesInSchema(kind)) return ParseQualifiedName(in);
  ast::Name name = ParseName(in);
  return {.name = std::move(name.text), .position = name.position};
}

// The last of its dotted names is the column's, so the relation's is read from the text before it.
void ParseColumnName(TokenStream& in, ast::Comment& comment) {
  const size_t start = in.position();
  ParseName(in);
  if (!in.At("."))
    throw SqlError(SqlState::kSyntaxError, "column name must be qualified").At(start);
  while (in.At(".", 2)) {
    in.Expect(".");
    ParseLabel(in);
  }
  TokenStream relation(in.TextSince(start));
  comment.name = ParseQualifiedName(relation);
  comment.name.position = start;
  if (!relation.At(TokenKind::kEnd)) throw in.SyntaxError();
  in.Expect(".");
  comment.part = ParseLabel(in);
}

void RefuseOtherObjects(const TokenStream& in) {
  // clang-format off
  for (const std::string_view object : {
           "access method", "aggregate", "cast", "collation", "conversion", "domain",
           "event trigger", "extension", "foreign", "function", "language", "large object",
           "operator", "policy", "procedural language", "procedure", "publication", "routine",
           "rule", "server", "statistics", "subscription", "tablespace", "text search",
           "transform", "trigger"})
    in.Refuse(object, "COMMENT ON this kind of object");
  // clang-format on
}

std::optional<std::string> ParseLike(TokenStream& in) {
  if (!in.Accept("like")) return std::nullopt;
  return in.Expect(TokenKind::kString).text;
}

ast::ShowCatalog ParseListing(TokenStream& in, Described kind) {
  ast::ShowCatalog show{.form = Form::kList, .kind = kind};
  if (kind == Described::kIndex && in.Accept("on")) show.relation = ParseQualifiedName(in);
  if (LivesInSchema(kind) && !show.relation && in.AcceptAny({"from", "in"}))
    show.from = ParseObjectName(in, kind == Described::kIndex ? kind : Described::kSchema);
  show.like = ParseLike(in);
  return show;
}

}  // namespace

ast::Comment ParseComment(TokenStream& in) {
  in.Expect("comment");
  in.Expect("on");
  RefuseOtherObjects(in);
  ast::Comment comment{};
  if (in.Accept("column")) {
    comment.kind = Described::kColumn;
    ParseColumnName(in, comment);
  } else if (in.Accept("constraint")) {
    comment.kind = Described::kConstraint;
    comment.part = ParseName(in);
    in.Expect("on");
    comment.name = ParseQualifiedName(in);
  } else {
    comment.kind = ParseKind(in);
    comment.name = ParseObjectName(in, comment.kind);
  }
  in.Expect("is");
  if (!in.Accept("null")) comment.text = in.Expect(TokenKind::kString).text;
  return comment;
}

std::optional<ast::ShowCatalog> ParseShowCatalog(TokenStream& in) {
  if (in.Accept("describe"))
    return ast::ShowCatalog{.form = Form::kDescribe, .relation = ParseQualifiedName(in)};
  if (!in.At("show") || in.At(".", 2)) return std::nullopt;
  if (in.Accept("show create")) {
    const Described kind = ParseKind(in);
    return ast::ShowCatalog{Form::kCreate, kind, ParseObjectName(in, kind)};
  }
  if (in.Accept("show columns")) {
    if (!in.Accept("in")) in.Expect("from");
    ast::ShowCatalog show{.form = Form::kColumns, .relation = ParseQualifiedName(in)};
    show.like = ParseLike(in);
    return show;
  }
  for (const KindWords& words : kKinds) {
    if (!in.At(words.many, 1)) continue;
    in.Expect("show");
    in.Expect(words.many);
    return ParseListing(in, words.kind);
  }
  return std::nullopt;
}

}  // namespace freshet
