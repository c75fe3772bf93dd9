#include "server/statement/foreign_keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/statement/new_rows.h"
#include "server/statement/reading.h"
#include "server/statement/rows_by_values.h"
#include "server/statement/start_over.h"
#include "server/statement/statement_environment.h"
#include "server/statement/table_locks.h"
#include "server/statement/table_writer.h"
#include "sql/binder/coercion.h"
#include "sql/catalog/privileges.h"
#include "sql/functions/casts.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

// A foreign key with its two tables.
struct Link {
  // The values of `columns`, which are the child's or the parent's, in the types that both cast to.
  Batch ValuesOf(const Batch& rows, std::span<const uint32_t> columns) const {
    Batch values = rows.Select(columns);
    for (size_t i = 0; i < columns.size(); ++i) {
      const Type other = parent->columns[key.parent_columns[i]].type;
      const Type common = CommonType(child->columns[key.columns[i]].type, other).value_or(other);
      values.columns[i] = CastColumn(values.columns[i], common, /*is_explicit=*/false);
    }
    return values;
  }

  RelationPtr child;
  RelationPtr parent;
  const ForeignKey& key;  // Of `child`.
};

size_t NullsIn(const Batch& values, uint32_t row) {
  return static_cast<size_t>(std::ranges::count_if(
      values.columns, [row](const Column& column) { return column.IsNull(row); }));
}

std::vector<uint32_t> RowsWithoutNulls(const Batch& values) {
  std::vector<uint32_t> rows = AllRows(values.size());
  std::erase_if(rows, [&](uint32_t row) { return NullsIn(values, row) > 0; });
  return rows;
}

std::vector<uint32_t> ChangedRows(const RowChanges::Update& update,
                                  std::span<const uint32_t> columns) {
  const size_t count = update.old_rows.size();
  const ByteRows before = EncodeKeys(update.old_rows.Select(columns).columns, count);
  const ByteRows after = EncodeKeys(update.new_rows.Select(columns).columns, count);
  std::vector<uint32_t> rows = AllRows(count);
  std::erase_if(rows, [&](uint32_t row) { return before[row] == after[row]; });
  return rows;
}

// "Key (a, b)=(1, 2)", or only "Key" for a role that may not read the table.
std::string DescribeValues(const Relation& table, std::span<const uint32_t> columns,
                           const Batch& values, uint32_t row, const Catalog& catalog) {
  if (!HasPrivilege(catalog, catalog.viewpoint().role, table, privilege::kSelect)) return "Key";
  std::string names;
  for (const uint32_t column : columns)
    names += (names.empty() ? "" : ", ") + table.columns[column].name;
  return fmt::format("Key ({})={}", names, DescribeRow(values.columns, row));
}

SqlError Violation(const Link& link, bool parent_changed) {
  const std::string& name = link.key.name;
  std::string message =
      parent_changed
          ? fmt::format(
                R"(update or delete on table "{}" violates foreign key constraint "{}" on table "{}")",
                link.parent->name, name, link.child->name)
          : fmt::format(R"(insert or update on table "{}" violates foreign key constraint "{}")",
                        link.child->name, name);
  return SqlError(SqlState::kForeignKeyViolation, std::move(message))
      .About({.schema = link.child->schema, .table = link.child->name, .constraint = name});
}

void CheckUnreferenced(const Link& link, const Batch& values, bool parent_changed,
                       const StatementContext& context) {
  const std::vector<FoundRows> found = LockRowsWithValues(
      *link.child, link.key.columns, values, LockMode::kForShare, /*first_only=*/true, context);
  if (found.empty()) return;
  const uint32_t row = std::ranges::min(found.front().sought);
  const Catalog& catalog = *context.view.catalog;
  throw Violation(link, parent_changed)
      .WithDetail(parent_changed ? fmt::format("{} is still referenced from table \"{}\".",
                                               DescribeValues(*link.parent, link.key.parent_columns,
                                                              values, row, catalog),
                                               link.child->name)
                                 : fmt::format("{} is not present in table \"{}\".",
                                               DescribeValues(*link.child, link.key.columns, values,
                                                              row, catalog),
                                               link.parent->name));
}

// Does nothing if the key has been dropped since.
void RunCheck(const KeyCheck& check, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const RelationPtr child = catalog.Find(check.table);
  if (child == nullptr) return;
  const auto key = std::ranges::find(child->foreign_keys, check.key, &ForeignKey::id);
  if (key == child->foreign_keys.end()) return;
  const Link link{child, catalog.Find(key->parent), *key};
  const Batch missing = LockOrFindMissing(*link.parent, key->parent_columns, check.values,
                                          LockMode::kForKeyShare, context);
  CheckUnreferenced(link, missing, check.parent_changed, context);
}

KeyCheck CheckOfReferences(const Link& link, const Batch& rows) {
  const Batch values = link.ValuesOf(rows, link.key.columns);
  for (uint32_t row = 0; link.key.match_full && row < values.size(); ++row) {
    if (NullsIn(values, row) % values.columns.size() == 0) continue;
    throw Violation(link, /*parent_changed=*/false)
        .WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.");
  }
  return {link.child->id, link.key.id, values.Take(RowsWithoutNulls(values))};
}

// Parent rows that have lost their key. `new_rows` is empty if they were deleted.
using Departure = RowChanges::Update;

// Works through a queue, since a chain of cascades can be as long as a table.
class Enforcer {
 public:
  explicit Enforcer(const StatementContext& context)
      : context_(context), catalog_(*context.view.catalog) {}

  void Run(RelationPtr table, RowChanges changes) {
    queue_.emplace_back(std::move(table), std::move(changes));
    for (; !queue_.empty(); queue_.pop_front()) {
      const auto& [changed, rows] = queue_.front();
      for (const RelationPtr& child : catalog_.ReferrersOf(changed->id)) {
        for (const ForeignKey& key : child->foreign_keys) {
          if (key.parent == changed->id) FollowParent({child, changed, key}, rows);
        }
      }
      for (const ForeignKey& key : changed->foreign_keys)
        FollowChild({changed, catalog_.Find(key.parent), key}, rows);
    }
    for (const KeyCheck& check : checks_) RunCheck(check, context_);
  }

 private:
  void Schedule(const ForeignKey& key, KeyCheck check) {
    if (check.values.empty()) return;
    DeferredChecks& deferred = context_.transaction.deferred();
    if (!deferred.Defers(key)) {
      checks_.push_back(std::move(check));
      return;
    }
    deferred.bytes += sizeof(check) + check.values.bytes();
    deferred.checks.push_back(std::move(check));
    context_.transaction.Reserve(0);
  }

  void FollowChild(const Link& link, const RowChanges& changes) {
    for (const Batch& rows : changes.inserted) Schedule(link.key, CheckOfReferences(link, rows));
    for (const RowChanges::Update& update : changes.updated) {
      const Batch moved = update.new_rows.Take(ChangedRows(update, link.key.columns));
      Schedule(link.key, CheckOfReferences(link, moved));
    }
  }

  void FollowParent(const Link& link, const RowChanges& changes) {
    const std::vector<uint32_t>& columns = link.key.parent_columns;
    std::vector<Departure> deleted;
    deleted.reserve(changes.deleted.size());
    for (const Batch& rows : changes.deleted)
      deleted.push_back({rows.Take(RowsWithoutNulls(rows.Select(columns)))});
    Act(link, link.key.on_delete, deleted);

    std::vector<Departure> moved;
    for (const RowChanges::Update& update : changes.updated) {
      const Batch old_values = update.old_rows.Select(columns);
      std::vector<uint32_t> rows = ChangedRows(update, columns);
      std::erase_if(rows, [&](uint32_t row) { return NullsIn(old_values, row) > 0; });
      if (!rows.empty()) moved.push_back({update.old_rows.Take(rows), update.new_rows.Take(rows)});
    }
    Act(link, link.key.on_update, moved);
  }

  void Act(const Link& link, ReferentialAction action, std::span<const Departure> departures) {
    if (departures.empty()) return;
    if (action >= ReferentialAction::kCascade) ChangeChildren(link, action, departures);
    for (const Departure& departure : departures) {
      Batch values = link.ValuesOf(departure.old_rows, link.key.parent_columns);
      if (action == ReferentialAction::kRestrict) {
        CheckUnreferenced(link, values, /*parent_changed=*/true, context_);
        continue;
      }
      KeyCheck check{link.child->id, link.key.id, std::move(values), /*parent_changed=*/true};
      if (action == ReferentialAction::kNoAction) {
        Schedule(link.key, std::move(check));
      } else if (action == ReferentialAction::kSetDefault) {
        checks_.push_back(std::move(check));  // Part of the action, which is never deferred.
      }
    }
  }

  void ChangeChildren(const Link& link, ReferentialAction action,
                      std::span<const Departure> departures) {
    const Relation& child = *link.child;
    if (!LockForWriting(child, context_)) StartOver(context_);
    TableWriter writer(child, context_);
    for (const Departure& departure : departures) {
      const bool is_deleted = departure.new_rows.columns.empty();
      const Batch values = link.ValuesOf(departure.old_rows, link.key.parent_columns);
      for (FoundRows& found :
           LockRowsWithValues(child, link.key.columns, values, LockMode::kForUpdate,
                              /*first_only=*/false, context_)) {
        CheckSnapshotHas(child, found.rows);
        if (is_deleted && action == ReferentialAction::kCascade) {
          writer.Delete(std::move(found.rows));
          continue;
        }
        Batch rows = found.rows;
        if (action == ReferentialAction::kCascade) {
          CopyKey(link, departure.new_rows.Take(found.sought), rows);
        } else {
          Clear(child,
                is_deleted && !link.key.cleared.empty() ? link.key.cleared : link.key.columns,
                action, rows);
        }
        CheckNewRows(child, rows, context_);
        writer.Update(std::move(found.rows), std::move(rows));
      }
    }
    RowChanges changes = writer.Finish();
    if (!changes.deleted.empty() || !changes.updated.empty())
      queue_.emplace_back(link.child, std::move(changes));
  }

  void CheckSnapshotHas(const Relation& table, const Batch& rows) const {
    if (!context_.transaction.keeps_snapshot()) return;
    const SnapshotPtr newest = context_.services.coordinator.Current();
    if (HasChangedSince(context_.view, *newest, table.id, TableKeysOf(table, rows).views()))
      throw SerializationFailure();
  }

  void CopyKey(const Link& link, const Batch& parents, Batch& rows) const {
    for (size_t i = 0; i < link.key.columns.size(); ++i) {
      const uint32_t column = link.key.columns[i];
      rows.columns[column] = CastColumn(parents.columns[link.key.parent_columns[i]],
                                        link.child->columns[column].type, /*is_explicit=*/false);
    }
    CompleteUpdated(*link.child, {}, rows, context_);
  }

  void Clear(const Relation& table, std::span<const uint32_t> columns, ReferentialAction action,
             Batch& rows) const {
    StatementEnvironment environment(context_);
    const bool to_default = action == ReferentialAction::kSetDefault;
    std::vector<uint32_t> drawn;
    for (const uint32_t index : columns) {
      const ColumnDefinition& column = table.columns[index];
      if (to_default && column.sequence) drawn.push_back(index);
      rows.columns[index] =
          to_default && column.default_value
              ? Evaluate({&*column.default_value, 1}, rows, environment.eval())[0].As(column.type)
              : Value::Null(column.type).Repeat(rows.size());
    }
    CompleteUpdated(table, drawn, rows, context_);
  }

  const StatementContext& context_;
  const Catalog& catalog_;
  std::deque<std::pair<RelationPtr, RowChanges>> queue_;
  std::vector<KeyCheck> checks_;
};

}  // namespace

bool HasForeignKeys(const Relation& table, const Catalog& catalog) {
  return !table.foreign_keys.empty() || !catalog.ReferrersOf(table.id).empty();
}

void EnforceForeignKeys(const Relation& table, RowChanges changes,
                        const StatementContext& context) {
  if (changes.inserted.empty() && changes.deleted.empty() && changes.updated.empty()) return;
  Enforcer(context).Run(context.view.catalog->Find(table.id), std::move(changes));
}

void CheckExistingReferences(const Relation& table, const ForeignKey& key,
                             const StatementContext& context) {
  const StatementContext newest = context.AtNewest();
  const Link link{newest.view.catalog->Find(table.id), newest.view.catalog->Find(key.parent), key};
  const Plan scan = MakeScan(table);
  const auto rows = OpenRows(scan, newest);
  while (const std::optional<Batch> batch = rows->Next())
    RunCheck(CheckOfReferences(link, *batch), newest);
}

void SetConstraints(const BoundSetConstraints& set, const StatementContext& context) {
  DeferredChecks& deferred = context.transaction.deferred();
  if (set.keys) {
    for (const RelationId key : *set.keys) deferred.by_key[key] = set.deferred;
  } else {
    deferred.all = set.deferred;
    deferred.by_key.clear();
  }
  if (set.deferred) return;
  // They stay owed, since a savepoint may take back what lets them pass now.
  for (const KeyCheck& check : deferred.checks) {
    if (!set.keys || std::ranges::count(*set.keys, check.key) > 0) RunCheck(check, context);
  }
}

bool RunDeferredChecks(const StatementContext& context) {
  try {
    for (const KeyCheck& check : context.transaction.deferred().checks) RunCheck(check, context);
    return true;
  } catch (const StaleStatement&) {
    return false;
  }
}

}  // namespace freshet
