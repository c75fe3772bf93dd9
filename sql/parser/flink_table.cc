#include "sql/parser/flink_table.h"

#include <fmt/core.h>

#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/flink_options.h"
#include "sql/parser/flink_type.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"

namespace freshet::flink {
namespace {

SqlError SecondElement(std::string_view what, size_t position) {
  return SqlError(SqlState::kInvalidTableDefinition,
                  fmt::format("a table cannot have more than one {}", what))
      .At(position);
}

std::string ParseCommentClause(TokenStream& in) {
  return in.Accept("comment") ? in.Expect(TokenKind::kString).text : "";
}

bool AtKeyConstraint(const TokenStream& in) {
  return in.AtAny({"constraint", "primary key", "unique"});
}

// `column` is null for a constraint of the table.
void ParseKeyConstraint(TokenStream& in, const ast::Name* column, ast::FlinkCreateTable& table) {
  ast::Key key{.position = in.position()};
  if (in.Accept("constraint")) key.constraint_name = ParseName(in).text;
  in.Refuse("unique", "a UNIQUE constraint");
  in.Expect("primary key");
  key.columns = column != nullptr ? std::vector{*column} : ParseParenthesizedList(in, ParseName);
  if (!in.Accept("not enforced")) {
    throw NotSupported("an enforced primary key", key.position)
        .WithHint("Write NOT ENFORCED after it.");
  }
  if (table.primary_key) throw SecondElement("primary key", key.position);
  table.primary_key = std::move(key);
}

void ParseWatermarkElement(TokenStream& in, ast::FlinkCreateTable& table) {
  if (table.watermark) throw SecondElement("watermark", in.position());
  in.Expect("watermark for");
  ast::Name column = ParseName(in);
  in.Refuse(".", "a watermark for a field of a row");
  in.Expect("as");
  const size_t start = in.position();
  table.watermark = ast::Watermark{std::move(column), ParseExpr(in)};
  table.watermark_text = in.TextSince(start);
}

void ParseColumnElement(TokenStream& in, ast::FlinkCreateTable& table) {
  ast::FlinkColumn column{.name = ParseName(in)};
  if (in.Accept("as")) {
    const size_t start = in.position();
    column.computed = ParseExpr(in);
    column.computed_text = in.TextSince(start);
  } else {
    column.type = ParseType(in, &column.not_null);
    if (in.Accept("metadata")) {
      std::string key = in.Accept("from") ? in.Expect(TokenKind::kString).text : column.name.text;
      column.metadata = ast::FlinkColumn::Metadata{std::move(key), in.Accept("virtual")};
    } else if (AtKeyConstraint(in)) {
      ParseKeyConstraint(in, &column.name, table);
    }
  }
  column.comment = ParseCommentClause(in);
  table.columns.push_back(std::move(column));
}

void ParseElementList(TokenStream& in, ast::FlinkCreateTable& table) {
  if (in.AtAny({",", ")"}, 1)) throw NotSupported("a list of columns without types", in.position());
  do {
    if (in.At("watermark for")) {
      ParseWatermarkElement(in, table);
    } else if (AtKeyConstraint(in)) {
      ParseKeyConstraint(in, nullptr, table);
    } else {
      ParseColumnElement(in, table);
    }
  } while (in.Accept(","));
  in.Expect(")");
}

using LikeStrategy = ast::FlinkLike::Strategy;

LikeStrategy ParseLikeStrategy(TokenStream& in) {
  if (in.Accept("including")) return LikeStrategy::kIncluding;
  if (in.Accept("excluding")) return LikeStrategy::kExcluding;
  in.Expect("overwriting");
  return LikeStrategy::kOverwriting;
}

// ALL sets the parts that are not named, wherever it stands.
void ParseLikeStrategies(TokenStream& in, ast::FlinkLike& like) {
  struct Part {
    std::string_view word;
    LikeStrategy* strategy;
    bool is_named = false;
  };
  Part parts[] = {{"constraints", &like.constraints},
                  {"generated", &like.generated},
                  {"metadata", &like.metadata},
                  {"options", &like.options},
                  {"watermarks", &like.watermarks}};
  do {
    const LikeStrategy strategy = ParseLikeStrategy(in);
    bool is_known = in.AtAny({"all", "partitions", "distribution"});
    for (Part& part : parts) {
      const bool names_it = in.At(part.word);
      if (names_it && part.is_named) throw Redundant(in.position());
      if (names_it || (in.At("all") && !part.is_named)) *part.strategy = strategy;
      part.is_named |= names_it;
      is_known |= names_it;
    }
    if (!is_known) throw in.SyntaxError();
    in.Take();
    in.Accept(",");
  } while (!in.Accept(")"));
}

}  // namespace

ast::FlinkCreateTable ParseTableDefinition(TokenStream& in) {
  ast::FlinkCreateTable table;
  table.if_not_exists = in.Accept("if not exists");
  table.name = ParseQualifiedName(in);
  if (in.Accept("(")) ParseElementList(in, table);
  table.comment = ParseCommentClause(in);
  in.RefuseAny({"distributed"});
  if (in.Accept("partitioned by")) table.partitioned_by = ParseParenthesizedList(in, ParseName);
  if (in.Accept("with")) table.options = ParseOptions(in);
  if (in.Accept("like")) {
    table.like = ast::FlinkLike{ParseQualifiedName(in)};
    if (in.Accept("(")) ParseLikeStrategies(in, *table.like);
  } else if (in.Accept("as")) {
    const size_t start = in.position();
    table.query = ParseQuery(in);
    table.query_text = in.TextSince(start);
  }
  return table;
}

}  // namespace freshet::flink
