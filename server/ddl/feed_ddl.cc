#include "server/ddl/feed_ddl.h"

#include <fmt/core.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "server/connectors/connection_options.h"
#include "server/connectors/connectors.h"
#include "server/statement/table_locks.h"
#include "sql/binder/bind_index.h"
#include "sql/binder/fed_columns.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/references.h"
#include "sql/types/secrets.h"

namespace freshet {
namespace {

void NoticeColumns(const Relation& relation, const StatementContext& context) {
  std::string list;
  for (const ColumnDefinition& column : relation.columns) {
    if (column.hidden) continue;
    list += fmt::format("{}{} {}", list.empty() ? "" : ", ", QuoteName(column.name),
                        DeparseType(column.type, *context.view.catalog));
  }
  if (HasPrimaryKey(relation)) list += ", " + DeparsePrimaryKey(relation);
  context.output.Notice(
      fmt::format("{} \"{}\" has the columns ({})", KindName(relation.kind), relation.name, list));
}

void PrepareAgain(const RelationPtr& before, uint32_t generation, const StatementContext& context) {
  const auto after = std::make_shared<Relation>(*before);
  after->feed.generation = generation;
  after->feed.found.clear();
  after->start.clear();
  PrepareUpstream(*after, context);
  context.transaction.Replace(before, after);
}

}  // namespace

void SealOptions(Relation& relation, const StatementContext& context) {
  if (relation.kind == RelationKind::kConnection) CheckConnectionOptions(relation);
  const auto is_secret = [&](const auto& option) {
    return relation.kind == RelationKind::kSecret || IsSecretOption(option.first);
  };
  for (const auto& option : relation.options) {
    if (is_secret(option))
      relation.sealed[option.first] = context.services.connector.Seal(option.second);
  }
  std::erase_if(relation.options, is_secret);
}

bool NeedsOwnSource(const Relation& relation) {
  return relation.feed.kind == FeedKind::kCaptured && relation.feed.source == RelationId{};
}

Relation SplitOffSource(Relation& table, const Catalog& catalog) {
  Relation source{.kind = RelationKind::kSource, .schema = table.schema};
  source.name = MakeUpName(table.name, {}, "source", [&](const std::string& name) {
    return name == table.name || catalog.Find(table.schema, name) != nullptr;
  });
  source.database = table.database;
  source.owner = table.owner;
  source.layout.arrangement = Arrangement::kSource;
  source.layout.append_only = true;
  source.feed.kind = FeedKind::kDatabase;
  source.options.swap(table.options);
  source.references.swap(table.references);
  source.depends_on.swap(table.depends_on);
  return source;
}

void DropSourceIfLeftOver(const Relation& dropped, const StatementContext& context) {
  if (dropped.feed.kind != FeedKind::kCaptured) return;
  const CatalogPtr catalog = context.transaction.catalog();
  const RelationPtr source = catalog->Find(dropped.feed.source);
  if (source && source->options.contains("table.name") && catalog->Dependents(source->id).empty())
    context.transaction.Remove(source->id);
}

void DropUnreadPartsOfJobs(const Relation& dropped, const StatementContext& context) {
  for (const RelationId id : dropped.depends_on) {
    const CatalogPtr catalog = context.transaction.catalog();
    const RelationPtr input = catalog->Find(id);
    if (input == nullptr || !IsPartOfJob(*input) || !catalog->Dependents(id).empty()) continue;
    context.transaction.Remove(id);
    DropUnreadPartsOfJobs(*input, context);
  }
}

void DescribeFromUpstream(const ast::FeedDefinition& written, Relation& relation,
                          const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  relation.columns.clear();
  relation.layout.types.clear();
  const UpstreamShape shape =
      context.services.connector.Describe(*WithReferences(relation, catalog), context.cancel);
  // The binder takes a table with an id for one that may have rows.
  const RelationId id = std::exchange(relation.id, {});
  if (BindDescribedColumns(written, shape.columns, shape.key, relation, catalog))
    NoticeColumns(relation, context);
  relation.id = id;
}

void PrepareUpstream(Relation& relation, const StatementContext& context) {
  const Catalog& catalog = *context.transaction.catalog();
  Relation prepared = *WithReferences(relation, catalog);
  context.services.connector.Prepare(prepared, context.cancel);
  relation.start = std::move(prepared.start);
  relation.feed.found = std::move(prepared.feed.found);
  if (relation.feed.kind == FeedKind::kCaptured) {
    const Feed& source = catalog.Find(relation.feed.source)->feed;
    std::erase_if(relation.feed.found,
                  [&](const auto& entry) { return source.found.contains(entry.first); });
  }
  context.transaction.NotePrepared(relation);
}

bool LockCapturedSource(const Relation& relation, const StatementContext& context) {
  return relation.feed.kind != FeedKind::kCaptured || NeedsOwnSource(relation) ||
         LockExclusively(*context.transaction.catalog()->Find(relation.feed.source), context);
}

bool Resnapshot(const RelationPtr& source, const StatementContext& context) {
  CheckDependentsAreKnown(*source, context);
  std::vector<RelationPtr> tables = context.view.catalog->Dependents(source->id);
  std::erase_if(tables, [&](const RelationPtr& other) { return other->feed.source != source->id; });
  bool is_current = true;
  for (const RelationPtr& table : tables) is_current &= LockExclusively(*table, context);
  if (!is_current) return false;

  PrepareAgain(source, source->feed.generation + 1, context);
  for (const RelationPtr& table : tables) {
    try {
      PrepareAgain(table, table->feed.generation, context);
    } catch (const SqlError& error) {
      context.cancel.ThrowIfCancelled();
      throw SqlError(error.state(), fmt::format("could not capture {} again: {}", Describe(*table),
                                                error.message()))
          .WithDetail(error.detail())
          .WithHint(error.hint().empty() ? "Restore it upstream, or drop it here." : error.hint());
    }
  }
  return true;
}

}  // namespace freshet
