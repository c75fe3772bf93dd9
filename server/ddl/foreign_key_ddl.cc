#include "server/ddl/foreign_key_ddl.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/statement/foreign_keys.h"
#include "server/statement/start_over.h"
#include "server/statement/table_locks.h"
#include "sql/binder/bind_foreign_key.h"
#include "sql/catalog/comments.h"
#include "sql/catalog/dependencies.h"

namespace freshet {
namespace {

RelationId FindParentKey(const ForeignKey& key, const Catalog& catalog) {
  const RelationPtr parent = catalog.Find(key.parent);
  if (IsPrimaryKeyOn(*parent, key.parent_columns)) return parent->id;
  for (const RelationPtr& index : catalog.IndexesOf(parent->id)) {
    if (IsUniqueOn(*index, key.parent_columns)) return index->id;
  }
  throw SqlError(
      SqlState::kInvalidForeignKey,
      fmt::format("the unique constraint of table \"{}\" is being dropped", parent->name));
}

void Own(const Relation& table, const StatementContext& context) {
  const bool is_new = context.transaction.locks().OwnTable(table.id, context.cancel);
  if (is_new && !RulesAreCurrent(table, context)) StartOver(context);
}

}  // namespace

std::vector<ForeignKey> TakeNewForeignKeys(Relation& table) {
  const auto is_new = [](const ForeignKey& key) { return key.id == RelationId{}; };
  std::vector<ForeignKey> keys;
  std::ranges::copy_if(table.foreign_keys, std::back_inserter(keys), is_new);
  std::erase_if(table.foreign_keys, is_new);
  return keys;
}

void AddForeignKeys(RelationId table, std::vector<ForeignKey> keys,
                    const StatementContext& context) {
  if (keys.empty()) return;
  const CatalogPtr catalog = context.transaction.catalog();
  const RelationPtr before = catalog->Find(table);
  const auto after = std::make_shared<Relation>(*before);
  for (ForeignKey& key : keys) {
    key.id = context.services.coordinator.NewRelationId();
    if (key.parent == RelationId{}) key.parent = table;
    Own(*catalog->Find(key.parent), context);  // Its writers must learn of the key.
    key.parent_key = FindParentKey(key, *catalog);
    after->foreign_keys.push_back(key);
  }
  context.transaction.Replace(before, after);
  for (const ForeignKey& key : keys) {
    if (key.validated) CheckExistingReferences(*after, key, context);
  }
}

void DropForeignKeysTo(const Relation& target, bool cascade,
                       const std::function<bool(RelationId)>& goes_too,
                       const StatementContext& context) {
  const bool is_index = target.kind == RelationKind::kIndex;
  const auto refers = [&](const ForeignKey& key) {
    return (is_index ? key.parent_key : key.parent) == target.id;
  };
  const CatalogPtr catalog = context.transaction.catalog();
  for (const RelationPtr& child :
       catalog->ReferrersOf(is_index ? target.index.parent : target.id)) {
    if (goes_too(child->id) || std::ranges::none_of(child->foreign_keys, refers)) continue;
    for (const ForeignKey& key : child->foreign_keys) {
      if (!refers(key)) continue;
      const std::string constraint = fmt::format("constraint {} on {}", key.name, Describe(*child));
      if (!cascade) {
        throw SqlError(
            SqlState::kDependentObjectsStillExist,
            fmt::format("cannot drop {} because other objects depend on it", Describe(target)))
            .WithDetail(fmt::format("{} depends on {}", constraint, Describe(target)))
            .WithHint("Use DROP ... CASCADE to drop the dependent objects too.");
      }
      context.output.Notice("drop cascades to " + constraint);
    }
    Own(*child, context);
    const auto after = std::make_shared<Relation>(*child);
    std::erase_if(after->foreign_keys, refers);
    CarryConstraintComments(*child, *after);
    context.transaction.Replace(child, after);
  }
}

void DropForeignKeysToPrimaryKey(Relation& table, std::string_view key_name, bool cascade,
                                 const StatementContext& context) {
  const auto refers = [&](const ForeignKey& key) { return key.parent_key == table.id; };
  const auto drop_from = [&](Relation& child) {
    for (const ForeignKey& key : child.foreign_keys) {
      if (!refers(key)) continue;
      const std::string constraint = fmt::format("constraint {} on {}", key.name, Describe(child));
      if (!cascade) {
        throw SqlError(
            SqlState::kDependentObjectsStillExist,
            fmt::format("cannot drop constraint {} on {} because other objects depend on it",
                        key_name, Describe(table)))
            .WithDetail(fmt::format("{} depends on index {}", constraint, key_name))
            .WithHint("Use DROP ... CASCADE to drop the dependent objects too.");
      }
      context.output.Notice("drop cascades to " + constraint);
    }
    std::erase_if(child.foreign_keys, refers);
  };
  drop_from(table);
  for (const RelationPtr& child : context.transaction.catalog()->ReferrersOf(table.id)) {
    if (child->id == table.id || std::ranges::none_of(child->foreign_keys, refers)) continue;
    const auto after = std::make_shared<Relation>(*child);
    drop_from(*after);
    Own(*child, context);
    CarryConstraintComments(*child, *after);
    context.transaction.Replace(child, after);
  }
}

void RenewForeignKeys(RelationId old_id, RelationId id, std::span<const uint32_t> changed,
                      const StatementContext& context) {
  const CatalogPtr catalog = context.transaction.catalog();
  std::vector<RelationPtr> children = catalog->ReferrersOf(old_id);
  const RelationPtr table = catalog->Find(id);
  if (std::ranges::count(children, table) == 0) children.push_back(table);
  const auto has_changed = [&](std::span<const uint32_t> columns) {
    return std::ranges::find_first_of(columns, changed) != columns.end();
  };
  for (const RelationPtr& child : children) {
    const auto after = std::make_shared<Relation>(*child);
    bool has_moved = false;
    for (ForeignKey& key : after->foreign_keys) {
      if (key.parent != old_id || catalog->Find(key.parent_key) != nullptr) continue;
      key.parent = id;
      key.parent_key = FindParentKey(key, *catalog);
      has_moved = true;
    }
    if (has_moved) {
      Own(*child, context);
      context.transaction.Replace(child, after);
    }
    for (const ForeignKey& key : after->foreign_keys) {
      // Whoever deletes a parent must look for its children in the new table.
      if (child == table && id != old_id) Own(*catalog->Find(key.parent), context);
      const bool is_affected = (child == table && has_changed(key.columns)) ||
                               (key.parent == id && has_changed(key.parent_columns));
      if (is_affected && key.validated) CheckExistingReferences(*after, key, context);
    }
  }
}

}  // namespace freshet
