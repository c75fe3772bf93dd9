#include "sql/parser/parse_feed.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "sql/ast/feed.h"
#include "sql/parser/errors.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_options.h"
#include "sql/parser/parse_table.h"
#include "sql/parser/parse_type.h"

namespace freshet {
namespace {

// Its rows arrive as the upstream has them, so nothing here can add to them or turn them down.
void RefuseRulesForWriters(const ast::TableElements& elements, size_t position) {
  std::string_view rule;
  if (!elements.columns.empty() && elements.columns.back().default_value) rule = "a default";
  if (!elements.columns.empty() && elements.columns.back().identity) rule = "an identity column";
  if (!elements.checks.empty()) rule = "a check constraint";
  if (!elements.unique_keys.empty()) rule = "a unique constraint";
  if (!elements.foreign_keys.empty()) rule = "a foreign key";
  if (!elements.likes.empty()) rule = "LIKE";
  if (!rule.empty())
    throw NotSupported(fmt::format("{} on a relation with a connector", rule), position);
}

void ParseFeedElements(TokenStream& in, std::string_view name, ast::FeedDefinition& feed) {
  ast::TableElements elements;
  do {
    const size_t position = in.position();
    if (in.Accept("*")) {
      SetOnce(feed.star, elements.columns.size(), position);
    } else {
      ParseTableElement(in, name, elements);
      RefuseRulesForWriters(elements, position);
    }
  } while (in.Accept(","));
  in.Expect(")");
  feed.columns = std::move(elements.columns);
  feed.primary_keys = std::move(elements.primary_keys);
  feed.watermark = std::move(elements.watermark);
}

ast::Included ParseIncluded(TokenStream& in) {
  ast::Included included{ParseLabel(in)};
  if (in.At(TokenKind::kString)) included.header = in.Take().text;
  if (!in.AtAny({"as", "include", "with", "format", "from", ","}))
    included.type = ParseTypeName(in);
  if (in.Accept("as")) included.name = ParseName(in);
  return included;
}

ast::Encoding ParseEncodeClause(TokenStream& in) {
  ast::Encoding encoding{ParseLabel(in)};
  if (!in.Accept("( )") && in.At("(")) encoding.options = ParseConnectorOptions(in);
  return encoding;
}

ast::CapturedTable ParseCapturedTable(TokenStream& in) {
  ast::CapturedTable captured{ParseQualifiedName(in)};
  if (!in.Accept("table") || !in.At(TokenKind::kString))
    throw in.SyntaxError().WithHint("Write FROM source_name TABLE 'schema.table'.");
  captured.name = in.Take().text;
  return captured;
}

}  // namespace

void ParseFormatClause(TokenStream& in, ast::FeedDefinition& feed) {
  if (in.At("row format")) {
    throw NotSupported("ROW FORMAT", in.position())
        .WithHint("Write FORMAT and ENCODE, as in FORMAT PLAIN ENCODE JSON.");
  }
  if (!in.Accept("format")) return;
  feed.format = ParseLabel(in);
  in.Expect("encode");
  feed.encoding = ParseEncodeClause(in);
  if (in.Accept("key encode")) feed.key_encoding = ParseEncodeClause(in);
}

bool AtFeed(const TokenStream& in) {
  size_t ahead = in.At("(") ? in.Peek().closer + 1 : 0;
  if (in.At("append only", ahead)) ahead += 2;
  if (in.At("with (", ahead)) {
    const size_t end = ahead + 1 + in.Peek(ahead + 1).closer;
    for (; ahead <= end; ++ahead) {
      if (in.AtAny({"connector =", "connection ="}, ahead)) return true;
    }
  }
  return in.AtAny({"include", "from", "format", "row format"}, ahead);
}

ast::FeedPtr ParseFeed(TokenStream& in, std::string_view name) {
  auto feed = std::make_shared<ast::FeedDefinition>();
  if (!in.Accept("( )") && in.Accept("(")) ParseFeedElements(in, name, *feed);
  feed->append_only = in.Accept("append only");
  in.RefuseAny({"on conflict"});
  while (in.Accept("include")) feed->included.push_back(ParseIncluded(in));
  if (!in.At("from")) {
    in.Expect("with");
    feed->options = ParseConnectorOptions(in);
  }
  if (in.Accept("from")) {
    feed->captured = ParseCapturedTable(in);
  } else {
    ParseFormatClause(in, *feed);
  }
  feed->end_position = in.position();
  return feed;
}

}  // namespace freshet
