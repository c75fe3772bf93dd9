#include "sql/parser/parse_sink.h"

#include <memory>
#include <utility>

#include "sql/ast/feed.h"
#include "sql/parser/materialize.h"
#include "sql/parser/materialize_options.h"
#include "sql/parser/parse_feed.h"
#include "sql/parser/parse_from.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_options.h"
#include "sql/parser/parse_query.h"

namespace freshet {
namespace {

ast::SinkTable ParseSinkTable(TokenStream& in) {
  ast::SinkTable table{ParseQualifiedName(in)};
  if (in.At("(")) table.columns = ParseParenthesizedList(in, ParseName);
  return table;
}

void ParseSinkQuery(TokenStream& in, ast::CreateSink& sink) {
  const bool whole_table = in.Accept("from");
  if (!whole_table) in.Expect("as");
  const size_t start = in.position();
  sink.query = whole_table ? ParseWholeTable(in) : ParseQuery(in);
  sink.query_text = whole_table ? "SELECT * FROM " : "";
  sink.query_text += in.TextSince(start);
}

}  // namespace

ast::CreateSink ParseCreateSink(TokenStream& in) {
  ast::CreateSink sink{.if_not_exists = in.Accept("if not exists")};
  sink.name = ParseQualifiedName(in);
  auto feed = std::make_shared<ast::FeedDefinition>();
  materialize::AcceptCluster(in, *feed);
  if (in.Accept("into")) feed->into = ParseSinkTable(in);
  ParseSinkQuery(in, sink);
  sink.emits_on_close = in.Accept("emit on window close");
  if (!feed->into && in.Accept("into")) {
    materialize::ParseSinkTarget(in, *feed);
  } else {
    if (!feed->into || in.At("with")) {
      in.Expect("with");
      feed->options = ParseConnectorOptions(in);
    }
    ParseFormatClause(in, *feed);
  }
  feed->end_position = in.position();
  sink.feed = std::move(feed);
  return sink;
}

}  // namespace freshet
