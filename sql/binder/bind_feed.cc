#include "sql/binder/bind_feed.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "sql/ast/feed.h"
#include "sql/binder/bind_ddl.h"
#include "sql/binder/bind_options.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/fed_columns.h"
#include "sql/binder/lookup.h"
#include "sql/binder/storage_parameters.h"
#include "sql/binder/subsources.h"
#include "sql/catalog/feed_words.h"
#include "sql/parser/errors.h"
#include "sql/parser/spelling.h"

namespace freshet {
namespace {

// Leaves out those of the watermark, which are bound with the columns.
std::vector<ast::ConnectorOption> OptionsOfConnector(const ast::FeedDefinition& written,
                                                     Relation& relation) {
  std::vector<ast::ConnectorOption> options = TakeRetention(relation, written.options);
  std::erase_if(options, [](const auto& option) { return IsWatermarkOption(option.name.text); });
  return options;
}

void MakeAppendOnly(const ast::FeedDefinition& written, Relation& relation) {
  const Feed& feed = relation.feed;
  if (feed.kind != FeedKind::kMessages || feed.format != MessageFormat::kPlain ||
      !written.primary_keys.empty()) {
    throw NotSupported("APPEND ONLY on a table that a connector fills by key", written.end_position)
        .WithDetail("A later message with the same key replaces or deletes its row.");
  }
  relation.layout.append_only = true;
}

template <typename Choice>
Choice ChooseByWord(std::string_view keyword, const ast::Name& written,
                    std::span<const std::string_view> names) {
  const std::string word = FoldToUpper(written.text);
  const auto found = std::ranges::find(names, word);
  if (found != names.end()) return static_cast<Choice>(found - names.begin());
  std::string listed;
  for (const std::string_view name : names)
    listed += fmt::format("{}{}", listed.empty() ? "" : ", ", name);
  throw NotSupported(fmt::format("{} {}", keyword, word), written.position)
      .WithHint(fmt::format("The choices are {}.", listed));
}

MessageEncoding BindEncoding(const ast::Encoding& written, std::string_view prefix,
                             Relation& relation, const Catalog& catalog) {
  const auto encoding = ChooseByWord<MessageEncoding>("ENCODE", written.name, kEncodingWords);
  BindOptions(written.options, prefix, relation, catalog);
  return encoding;
}

void DefineMessageFeed(const ast::FeedDefinition& written, Relation& relation,
                       const Catalog& catalog) {
  if (!written.format || !written.encoding) {
    throw SqlError(SqlState::kSyntaxError, "FORMAT and ENCODE are missing")
        .WithHint("The options are followed by a format, such as FORMAT PLAIN ENCODE JSON.")
        .At(written.end_position);
  }
  Feed& feed = relation.feed;
  feed.kind = FeedKind::kMessages;
  BindFormatClause(written, relation, catalog);
  if (relation.kind == RelationKind::kTable) return;

  if (feed.format != MessageFormat::kPlain) {
    throw NotSupported(fmt::format("FORMAT {} on a source", WordFor(feed.format)),
                       written.format->position)
        .WithDetail("A source stores no rows, so it cannot change or delete one.")
        .WithHint("Use CREATE TABLE with a PRIMARY KEY instead.");
  }
  if (!written.primary_keys.empty()) {
    throw NotSupported("a primary key on a source", written.primary_keys.front().position)
        .WithHint("Use CREATE TABLE instead, which keeps the last row for each key.");
  }
}

void RefuseAdditionsToCaptured(const ast::FeedDefinition& written) {
  if (!written.included.empty())
    throw NotSupported("INCLUDE on a captured table", written.included.front().part.position);
  for (const ast::ColumnDefinition& column : written.columns) {
    if (!column.generated) continue;
    throw NotSupported("a generated column of a captured table", column.name.position)
        .WithHint("Compute it in a view.");
  }
}

// Its source is made from its options when the statement runs.
void DefineLoneCapturedFeed(const ast::FeedDefinition& written, Relation& table) {
  const auto name = table.options.find("table.name");
  if (name == table.options.end()) {
    throw SqlError(SqlState::kInvalidParameterValue, "option \"table.name\" is required")
        .At(written.options.front().name.position);
  }
  RefuseAdditionsToCaptured(written);
  table.feed = {.kind = FeedKind::kCaptured, .upstream_table = name->second};
}

void DefineDatabaseFeed(const ast::FeedDefinition& written, Relation& source) {
  const bool has_shape = !written.columns.empty() || written.star || !written.included.empty() ||
                         !written.primary_keys.empty() || written.watermark;
  if (source.kind == RelationKind::kSource && has_shape) {
    throw NotSupported(fmt::format("a list of columns with connector '{}'", ConnectorOf(source)),
                       written.options.front().name.position)
        .WithHint(
            "Use CREATE SOURCE s WITH (...) for the database, and then CREATE TABLE t (*) FROM s "
            "TABLE 'schema.name' for each of its tables.");
  }
  // RisingWave prints these words after such a source, where they mean nothing.
  const bool says_nothing = written.format && written.format->text == "plain" && written.encoding &&
                            written.encoding->name.text == "json" &&
                            written.encoding->options.empty() && !written.key_encoding;
  if (written.format && !says_nothing)
    throw NotSupported("FORMAT on a captured database", written.format->position);
  if (source.kind == RelationKind::kTable) return DefineLoneCapturedFeed(written, source);
  for (const ast::ConnectorOption& option : written.options) {
    if (IsWatermarkOption(option.name.text))
      throw NotSupported("a watermark option on a captured database", option.name.position);
  }
  source.feed.kind = FeedKind::kDatabase;
}

void DefineCapturedFeed(const ast::FeedDefinition& written, const ast::CapturedTable& captured,
                        Relation& table, const Catalog& catalog) {
  if (table.kind != RelationKind::kTable) {
    throw NotSupported("CREATE SOURCE ... FROM", captured.source.position)
        .WithHint("Use CREATE TABLE to copy a table of a captured database.");
  }
  for (const ast::ConnectorOption& option : OptionsOfConnector(written, table)) {
    if (option.name.text == "snapshot" && FoldToLower(option.value) == "true") continue;
    throw NotSupported("any option of a captured table but snapshot = 'true'",
                       option.name.position);
  }
  RefuseAdditionsToCaptured(written);
  const RelationPtr source = ResolveRelation(captured.source, catalog);
  RequireCapturedDatabase(*source);
  table.feed = {.kind = FeedKind::kCaptured, .source = source->id, .upstream_table = captured.name};
  table.depends_on.push_back(source->id);
}

}  // namespace

void BindFormatClause(const ast::FeedDefinition& written, Relation& relation,
                      const Catalog& catalog) {
  if (!written.format || !written.encoding) return;
  Feed& feed = relation.feed;
  feed.format = ChooseByWord<MessageFormat>("FORMAT", *written.format, kFormatWords);
  feed.encoding = BindEncoding(*written.encoding, kEncodePrefix, relation, catalog);
  if (written.key_encoding)
    feed.key_encoding = BindEncoding(*written.key_encoding, kKeyEncodePrefix, relation, catalog);
}

BoundCreate BindCreate(const ast::CreateSource& create, BindContext& context) {
  context.parameters.Forbid();
  const RelationKind kind = create.is_table ? RelationKind::kTable : RelationKind::kSource;
  BoundCreate bound{BeginDefinition(create.name, kind, context), create.if_not_exists};
  Relation& relation = bound.relation;
  if (relation.temporary)
    throw NotSupported("a temporary table with a connector", create.name.position);
  if (!create.is_table) {
    relation.layout.arrangement = Arrangement::kSource;
    relation.layout.append_only = true;
  }

  ast::FeedPtr feed = create.feed;
  if (feed->reference) {
    const RelationPtr source = ResolveRelation(feed->reference->source, context.catalog);
    if (source->feed.kind == FeedKind::kDatabase) {
      feed = CapturedByReference(*feed, *source);
    } else {
      InheritTopic(*feed, *source, relation);
    }
  }
  const ast::FeedDefinition& written = *feed;
  if (written.captured) {
    DefineCapturedFeed(written, *written.captured, relation, context.catalog);
  } else {
    BindOptions(OptionsOfConnector(written, relation), "", relation, context.catalog);
    const std::string connector = ConnectorOf(relation);
    if (connector == "postgres-cdc" || connector == "mysql-cdc") {
      DefineDatabaseFeed(written, relation);
    } else {
      DefineMessageFeed(written, relation, context.catalog);
    }
    CheckConnections(relation, context.catalog);
  }
  if (written.append_only) MakeAppendOnly(written, relation);
  const bool is_complete = relation.feed.kind == FeedKind::kDatabase
                               ? !written.subsources
                               : BindFedColumns(written, relation, context);
  if (!is_complete) bound.undescribed = feed;
  return bound;
}

void RefuseIfFed(const Relation& table, std::string_view action) {
  if (table.kind != RelationKind::kTable || table.feed.kind == FeedKind::kNone) return;
  throw SqlError(SqlState::kWrongObjectType,
                 fmt::format("cannot {} table \"{}\"", action, table.name))
      .WithDetail("A connector fills it, with the rows that its upstream has.");
}

bool PassesForSource(const Relation& relation) {
  return relation.kind == RelationKind::kTable && relation.feed.kind != FeedKind::kNone;
}

void RequireCapturedDatabase(const Relation& source) {
  if (source.feed.kind == FeedKind::kDatabase) return;
  throw SqlError(SqlState::kWrongObjectType,
                 fmt::format("\"{}\" is not a captured database", source.name))
      .WithHint("That is a source with connector = 'postgres-cdc' or 'mysql-cdc'.");
}

}  // namespace freshet
