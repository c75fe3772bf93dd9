// The sources, tables and sinks that materialize.h declares.

#include <fmt/core.h>

#include <memory>
#include <string>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/materialize.h"
#include "sql/parser/materialize_format.h"
#include "sql/parser/materialize_options.h"
#include "sql/parser/parse_name.h"

namespace freshet::materialize {
namespace {

constexpr Equivalent kTopicOption[] = {{"topic", "topic"}};
constexpr Equivalent kPublicationOption[] = {{"publication", "publication.name"}};
constexpr Equivalent kWritingOptions[] = {
    {"topic partition count", "topic.partitions"},
    {"topic replication factor", "topic.replication.factor"},
    {"topic", "topic"},
    {"compression type", "properties.compression.type"},
    {"transactional id prefix", "transactional.id.prefix"},
};

size_t PastColumnNames(const TokenStream& in) { return in.At("(") ? in.Peek().closer + 1 : 0; }

std::vector<ast::Name> ParseColumnNames(TokenStream& in) {
  return in.At("(") ? ParseParenthesizedList(in, ParseName) : std::vector<ast::Name>();
}

void ParseConnector(TokenStream& in, std::string connector, ast::FeedDefinition& feed) {
  feed.options.push_back(MakeOption("connector", std::move(connector), in.position()));
  feed.options.push_back(ParseConnectionName(in));
}

bool AcceptReadingOption(TokenStream& in, std::string_view source, ConnectorOptions& options) {
  const size_t position = in.position();
  if (AcceptOption(in, "start offset")) {
    options.push_back(MakeOption("scan.startup.offsets", ParseOptionTexts(in), position));
  } else if (AcceptOption(in, "start timestamp")) {
    const char* name = in.Accept("-") ? "scan.startup.ago.millis" : "scan.startup.timestamp.millis";
    options.push_back(MakeOption(name, ParseOptionText(in), position));
  } else if (AcceptOption(in, "group id prefix")) {
    const std::string group = fmt::format("{}freshet-{}", ParseOptionText(in), source);
    options.push_back(MakeOption("properties.group.id", group, position));
  } else {
    return AcceptEquivalent(in, kTopicOption, options);
  }
  return true;
}

bool AcceptColumnChoice(TokenStream& in, ast::FeedDefinition& feed) {
  const bool is_text = AcceptOption(in, "text columns");
  if (!is_text && !AcceptOption(in, "exclude columns") && !AcceptOption(in, "ignore columns"))
    return false;
  const std::string_view closer = in.At("[") ? "]" : ")";
  if (!in.Accept("[")) in.Expect("(");
  for (ast::QualifiedName& name : ParseList(in, ParseQualifiedName))
    feed.column_choices.push_back({std::move(name), /*is_excluded=*/!is_text});
  in.Expect(closer);
  return true;
}

ast::Subsource ParseSubsource(TokenStream& in) {
  ast::Subsource subsource{ParseQualifiedName(in)};
  if (in.Accept("as")) subsource.name = ParseQualifiedName(in);
  return subsource;
}

std::optional<ast::Subsources> ParseSubsources(TokenStream& in) {
  if (in.Accept("for all tables")) return ast::Subsources{};
  if (in.Accept("for tables"))
    return ast::Subsources{.tables = ParseParenthesizedList(in, ParseSubsource)};
  if (in.Accept("for schemas"))
    return ast::Subsources{.schemas = ParseParenthesizedList(in, ParseName)};
  return std::nullopt;
}

void ParseDatabaseSource(TokenStream& in, ast::FeedDefinition& feed) {
  const bool is_postgres = in.Take().text == "postgres";
  ParseConnector(in, is_postgres ? "postgres-cdc" : "mysql-cdc", feed);
  if (is_postgres || in.At("(")) {
    ParseOptionList(in, "a source", [&] {
      return AcceptColumnChoice(in, feed) ||
             (is_postgres && AcceptEquivalent(in, kPublicationOption, feed.options));
    });
  }
  if (is_postgres) {
    if (feed.options.back().name.text != "publication.name")
      throw SqlError(SqlState::kSyntaxError, "option PUBLICATION is required").At(in.position());
    feed.options.push_back(MakeOption("publication.create.enable", "false", in.position()));
  }
  feed.subsources = ParseSubsources(in);
  if (feed.subsources || feed.column_choices.empty()) return;
  throw SqlError(SqlState::kSyntaxError, "columns are named, but no tables are created")
      .WithHint("Add FOR ALL TABLES, or name the columns in CREATE TABLE ... FROM SOURCE.")
      .At(feed.column_choices.front().column.position);
}

// As option "primary_key" lists them.
std::string ParseKeyColumns(TokenStream& in) {
  std::string list;
  for (const ast::Name& name : ParseParenthesizedList(in, ParseName)) {
    list += list.empty() ? "\"" : ",\"";
    for (const char letter : name.text) list.append(letter == '"' ? 2 : 1, letter);
    list += '"';
  }
  return list;
}

bool AcceptSnapshot(TokenStream& in, ConnectorOptions& options) {
  const size_t position = in.position();
  if (!AcceptOption(in, "snapshot")) return false;
  const bool is_bare = in.AtAny({",", ")"});
  options.push_back(MakeOption("snapshot", is_bare ? "true" : ParseOptionText(in), position));
  return true;
}

}  // namespace

bool AtSource(const TokenStream& in) {
  const size_t ahead = PastColumnNames(in);
  const bool is_kind = in.AtAny({"from kafka", "from postgres", "from mysql", "from webhook",
                                 "from load generator", "from sql server"},
                                ahead);
  return (is_kind && !in.AtAny({"table", "."}, ahead + 2)) || in.At("in cluster", ahead);
}

void ParseSource(TokenStream& in, ast::CreateSource& source) {
  auto feed = std::make_shared<ast::FeedDefinition>();
  const std::vector<ast::Name> names = ParseColumnNames(in);
  AcceptCluster(in, *feed);
  in.Expect("from");
  if (in.Accept("kafka")) {
    ParseConnector(in, "kafka", *feed);
    ParseOptionList(in, "a Kafka source",
                    [&] { return AcceptReadingOption(in, source.name.name, feed->options); });
    ParseSourceFormat(in, names, *feed);
    source.is_table = feed->format->text != "plain";  // Only a table keeps a row for each key.
  } else if (in.AtAny({"postgres", "mysql"})) {
    if (!names.empty()) throw NotSupported("naming a database's columns", names.front().position);
    ParseDatabaseSource(in, *feed);
  } else {
    throw NotSupported("this kind of source", in.position())
        .WithHint("The kinds are KAFKA, POSTGRES and MYSQL.");
  }
  if (in.At("expose progress")) {
    throw NotSupported("EXPOSE PROGRESS", in.position())
        .WithHint("freshet.sources shows how far each source has read.");
  }
  if (in.Accept("with")) ParseOptionList(in, "a source", [&] { return AcceptSize(in, *feed); });
  feed->end_position = in.position();
  source.feed = std::move(feed);
}

// Our own FROM may name a source that is called "source".
bool AtTableOfSource(const TokenStream& in) {
  const size_t ahead = PastColumnNames(in);
  return in.At("from source", ahead) && !in.AtAny({"table", "."}, ahead + 2);
}

ast::FeedPtr ParseTableOfSource(TokenStream& in) {
  auto feed = std::make_shared<ast::FeedDefinition>();
  const std::vector<ast::Name> names = ParseColumnNames(in);
  in.Expect("from source");
  ast::SourceReference& reference = feed->reference.emplace();
  reference.source = ParseQualifiedName(in);
  if (in.Accept("( reference")) {
    in.Accept("=");
    reference.upstream = ParseQualifiedName(in);
    in.Expect(")");
  }
  reference.has_format =
      !names.empty() || in.AtAny({"format", "key format", "include", "envelope"});
  ParseSourceFormat(in, names, *feed);
  if (in.Accept("with"))
    ParseOptionList(in, "a table", [&] { return AcceptColumnChoice(in, *feed); });
  feed->end_position = in.position();
  return feed;
}

void ParseSinkTarget(TokenStream& in, ast::FeedDefinition& feed) {
  if (!in.Accept("kafka")) {
    throw NotSupported("this kind of sink", in.position())
        .WithHint("Write INTO KAFKA, or WITH (connector = ...) for another target.");
  }
  ParseConnector(in, "kafka", feed);
  feed.options.push_back(MakeOption("properties.allow.auto.create.topics", "true", in.position()));
  ParseOptionList(in, "a Kafka sink",
                  [&] { return AcceptEquivalent(in, kWritingOptions, feed.options); });
  const size_t position = in.position();
  const bool has_key = !in.At("key format") && in.Accept("key");
  if (has_key) feed.options.push_back(MakeOption("primary_key", ParseKeyColumns(in), position));
  if (has_key && in.Accept("not enforced"))
    feed.notices.emplace_back("NOT ENFORCED has no effect: a sink's key must be unique");
  in.Refuse("headers", "HEADERS of a sink");
  ParseSinkFormat(in, feed);
  if (!has_key && feed.format->text == "upsert") {
    throw NotSupported("ENVELOPE UPSERT without KEY", position)
        .WithHint("Add KEY (...) with columns that are unique in the relation.");
  }
  if (!in.Accept("with")) return;
  ParseOptionList(in, "a sink",
                  [&] { return AcceptSnapshot(in, feed.options) || AcceptSize(in, feed); });
}

}  // namespace freshet::materialize
