#include "sql/binder/subsources.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "sql/ast/feed.h"
#include "sql/binder/bind_options.h"
#include "sql/binder/lookup.h"
#include "sql/catalog/deparse.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

using Offered = std::span<const ast::QualifiedName>;

bool NamesUpstreamTable(const ast::QualifiedName& written, const ast::QualifiedName& table) {
  return written.name == table.name && (written.schema.empty() || written.schema == table.schema);
}

const ast::QualifiedName& FindOffered(const ast::QualifiedName& written, Offered offered) {
  const auto is_named = [&](const auto& table) { return NamesUpstreamTable(written, table); };
  const auto count = std::ranges::count_if(offered, is_named);
  if (count == 1) return *std::ranges::find_if(offered, is_named);
  if (count == 0) {
    throw SqlError(SqlState::kUndefinedTable,
                   fmt::format("the source has no upstream table \"{}\"", Spelling(written)))
        .WithHint("The table must be in the publication, or in MySQL be readable by the user.")
        .At(written.position);
  }
  throw SqlError(SqlState::kAmbiguousAlias,
                 fmt::format("upstream table \"{}\" is in several schemas", written.name))
      .WithHint("Write its schema too.")
      .At(written.position);
}

std::vector<ast::Subsource> ChooseSubsources(const ast::Subsources& wanted, Offered offered) {
  std::vector<ast::Subsource> chosen = wanted.tables;
  for (ast::Subsource& each : chosen) each.upstream = FindOffered(each.upstream, offered);
  if (!chosen.empty()) return chosen;
  for (const ast::Name& schema : wanted.schemas) {
    if (std::ranges::count(offered, schema.text, &ast::QualifiedName::schema) > 0) continue;
    throw SqlError(SqlState::kInvalidSchemaName,
                   fmt::format("the source has no table in upstream schema \"{}\"", schema.text))
        .At(schema.position);
  }
  for (const ast::QualifiedName& table : offered) {
    if (wanted.schemas.empty() ||
        std::ranges::count(wanted.schemas, table.schema, &ast::Name::text) > 0)
      chosen.push_back({table});
  }
  if (!chosen.empty()) return chosen;
  throw SqlError(SqlState::kObjectNotInPrerequisiteState, "the source has no upstream tables")
      .WithHint("They must be in the publication, or in MySQL be readable by the user.");
}

// The parser took [schema.]table.column for [database.]schema.name.
ast::QualifiedName TableOfChoice(const ast::ColumnChoice& choice) {
  const ast::QualifiedName& column = choice.column;
  if (!column.schema.empty()) return {column.database, column.schema, column.position};
  throw SqlError(SqlState::kSyntaxError, "column name must be qualified").At(column.position);
}

// As the source's connector reads the name after TABLE.
std::string UpstreamSpelling(const ast::QualifiedName& table, const Relation& source) {
  if (ConnectorOf(source) != "postgres-cdc") return Spelling(table);
  return Spelling({table.schema.empty() ? "" : QuoteName(table.schema), QuoteName(table.name)});
}

ast::FeedPtr CapturedDefinition(const ast::QualifiedName& upstream, const Relation& source,
                                std::vector<ast::ColumnChoice> choices) {
  auto feed = std::make_shared<ast::FeedDefinition>();
  feed->captured = {{source.schema, source.name}, UpstreamSpelling(upstream, source)};
  feed->column_choices = std::move(choices);
  return feed;
}

}  // namespace

std::vector<ast::CreateSource> SubsourceStatements(const ast::FeedDefinition& written,
                                                   const Relation& source, Offered offered) {
  const std::vector<ast::Subsource> chosen = ChooseSubsources(*written.subsources, offered);
  std::map<std::pair<std::string, std::string>, std::vector<ast::ColumnChoice>> choices;
  for (const ast::Subsource& each : chosen) choices[{each.upstream.schema, each.upstream.name}];
  for (const ast::ColumnChoice& choice : written.column_choices) {
    const ast::QualifiedName named = TableOfChoice(choice);
    const ast::QualifiedName& table = FindOffered(named, offered);
    const auto found = choices.find({table.schema, table.name});
    if (found == choices.end()) {
      throw SqlError(SqlState::kInvalidColumnReference,
                     fmt::format("upstream table \"{}\" is not captured", Spelling(table)))
          .At(choice.column.position);
    }
    found->second.push_back(choice);
  }

  std::vector<ast::CreateSource> statements;
  statements.reserve(chosen.size());
  for (const auto& [upstream, alias] : chosen) {
    ast::QualifiedName name = alias.value_or(ast::QualifiedName{.name = upstream.name});
    if (name.schema.empty()) name.schema = source.schema;
    statements.push_back(
        {.name = std::move(name),
         .is_table = true,
         .feed = CapturedDefinition(upstream, source, choices[{upstream.schema, upstream.name}])});
  }
  return statements;
}

// A password that the source holds itself is not handed on, since the table's owner could then
// send it elsewhere.
void InheritTopic(const ast::FeedDefinition& written, const Relation& source, Relation& table) {
  const ast::SourceReference& reference = *written.reference;
  const size_t position = reference.source.position;
  const auto connection = source.references.find("connection");
  if (source.kind != RelationKind::kSource || connection == source.references.end()) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("\"{}\" is not a source with a connection", source.name))
        .At(position);
  }
  const std::string& topic = source.options.at("topic");
  if (reference.upstream && Spelling(*reference.upstream) != topic) {
    throw SqlError(SqlState::kUndefinedObject,
                   fmt::format("source \"{}\" does not read topic \"{}\"", source.name,
                               Spelling(*reference.upstream)))
        .At(reference.upstream->position);
  }
  if (!written.column_choices.empty())
    throw NotSupported("choosing columns of a topic", written.column_choices[0].column.position);

  for (const auto& [name, value] : source.options) {
    if (!name.starts_with(kEncodePrefix) && !name.starts_with(kKeyEncodePrefix))
      table.options[name] = value;
  }
  table.references.insert(*connection);
  table.depends_on = {std::min(connection->second, source.id),
                      std::max(connection->second, source.id)};
  table.feed.source = source.id;
}

ast::FeedPtr CapturedByReference(const ast::FeedDefinition& written, const Relation& source) {
  const ast::SourceReference& reference = *written.reference;
  if (reference.has_format)
    throw NotSupported("a format or column names for a captured table", reference.source.position);
  if (!reference.upstream) {
    throw SqlError(SqlState::kSyntaxError, "the upstream table is not named")
        .WithHint("Add (REFERENCE schema.table) after the source's name.")
        .At(reference.source.position);
  }
  return CapturedDefinition(*reference.upstream, source, written.column_choices);
}

std::vector<ColumnDefinition> ApplyColumnChoices(const ast::FeedDefinition& written,
                                                 std::span<const ColumnDefinition> described) {
  std::vector<ColumnDefinition> columns(described.begin(), described.end());
  for (const ast::ColumnChoice& choice : written.column_choices) {
    const auto found = std::ranges::find(columns, choice.column.name, &ColumnDefinition::name);
    if (found == columns.end()) {
      throw SqlError(SqlState::kUndefinedColumn,
                     fmt::format("upstream column \"{}\" does not exist", Spelling(choice.column)))
          .At(choice.column.position);
    }
    if (choice.is_excluded) {
      columns.erase(found);
    } else {
      found->type = TypeId::kText;
    }
  }
  return columns;
}

}  // namespace freshet
