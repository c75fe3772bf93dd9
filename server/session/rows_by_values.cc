#include "server/session/rows_by_values.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/session/key_guard.h"
#include "server/session/reading.h"
#include "server/session/table_locks.h"
#include "sql/expr/build.h"
#include "sql/functions/casts.h"
#include "sql/optimizer/access_path.h"

namespace freshet {
namespace {

// The first parts of a key that the values name.
struct Access {
  RelationPtr index;
  std::vector<size_t> places;  // Among the values' columns.
};

bool IsExactly(Type sought, Type stored) {
  const auto is_integer = [](TypeId id) { return id >= TypeId::kInt16 && id <= TypeId::kInt64; };
  const auto is_text = [](TypeId id) { return id == TypeId::kText || id == TypeId::kVarchar; };
  return sought.id == stored.id || (is_integer(sought.id) && is_integer(stored.id)) ||
         (is_text(sought.id) && is_text(stored.id));
}

Access ChooseAccess(const Scan& scan, std::span<const uint32_t> columns, const Batch& values,
                    const StatementContext& context) {
  Access best;
  for (const AccessPath& path : AccessPathsOf(scan, {}, context.view.catalog.get())) {
    if (path.index && !AreComplete({&path.index->id, 1}, *context.view.snapshot)) continue;
    Access access{path.index};
    for (const AccessPath::Part& part : path.key) {
      const auto* column = std::get_if<ColumnRef>(&part.value.node);
      if (column == nullptr) break;
      const auto place =
          static_cast<size_t>(std::ranges::find(columns, column->index) - columns.begin());
      if (place == columns.size() || !IsExactly(values.columns[place].type(), part.value.type))
        break;
      access.places.push_back(place);
    }
    if (access.places.size() > best.places.size()) best = std::move(access);
  }
  return best;
}

class Search {
 public:
  Search(const Relation& table, std::span<const uint32_t> columns, const Batch& values,
         bool first_only, const StatementContext& context)
      : table_(table),
        columns_(columns),
        values_(values),
        first_only_(first_only),
        context_(context) {
    const HashedKeys keys(EncodeKeys(values.columns, values.size()));
    const std::vector<uint32_t> numbers = sought_.Insert(keys, AllRows(values.size()));
    for (uint32_t row = 0; row < numbers.size(); ++row) {
      if (numbers[row] == distinct_rows_.size()) distinct_rows_.push_back(row);
    }
    found_in_.resize(distinct_rows_.size());
  }

  std::vector<FoundRows> Run() && {
    Plan plan = MakeScan(table_);
    auto& scan = std::get<Scan>(plan.node);
    const Access access = ChooseAccess(scan, columns_, values_, context_);
    if (access.index) FetchThrough(*access.index, scan);
    if (access.places.size() < 2) {
      if (!access.places.empty()) {
        for (const uint32_t row : distinct_rows_)
          scan.search.choices.push_back(ValueAt(access.places[0], row));
      }
      Read(plan);
      return std::move(found_);
    }
    for (const uint32_t row : distinct_rows_) {
      scan.key_prefix.clear();
      for (const size_t place : access.places) scan.key_prefix.push_back(ValueAt(place, row));
      Read(plan);
    }
    return std::move(found_);
  }

 private:
  Expr ValueAt(size_t place, uint32_t row) const {
    return MakeConstant(Value::At(values_.columns[place], row));
  }

  void Read(const Plan& plan) {
    ++reads_;
    const auto rows = OpenRows(plan, context_);
    while (const std::optional<Batch> batch = rows->Next()) Keep(*batch);
  }

  void Keep(const Batch& batch) {
    std::vector<Column> compared;
    compared.reserve(columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i)
      compared.push_back(CastColumn(batch.columns[columns_[i]], values_.columns[i].type(), false));
    const std::vector<uint32_t> numbers =
        sought_.Find(HashedKeys(EncodeKeys(compared, batch.size())), AllRows(batch.size()));

    FoundRows found;
    std::vector<uint32_t> kept;
    for (uint32_t row = 0; row < numbers.size(); ++row) {
      const uint32_t number = numbers[row];
      if (number == KeyIndex::kAbsent) continue;
      if (found_in_[number] == 0) {
        found_in_[number] = reads_;
      } else if (first_only_ || found_in_[number] != reads_) {
        continue;
      }
      kept.push_back(row);
      found.sought.push_back(distinct_rows_[number]);
    }
    if (kept.empty()) return;
    found.rows = batch.Take(kept);
    bytes_ += found.rows.bytes();
    context_.transaction.Reserve(bytes_);
    found_.push_back(std::move(found));
  }

  const Relation& table_;
  std::span<const uint32_t> columns_;
  const Batch& values_;
  bool first_only_;
  const StatementContext& context_;
  KeyIndex sought_;
  std::vector<uint32_t> distinct_rows_;  // By the numbers of `sought_`.

  // Likewise, the read that found it, from 1. Values that agree on the parts that are searched by
  // meet the same rows again in a later read.
  std::vector<size_t> found_in_;
  size_t reads_ = 0;

  std::vector<FoundRows> found_;
  size_t bytes_ = 0;
};

}  // namespace

std::vector<FoundRows> LockRowsWithValues(const Relation& table, std::span<const uint32_t> columns,
                                          const Batch& values, LockMode mode, bool first_only,
                                          const StatementContext& context) {
  if (values.empty()) return {};
  context.transaction.locks().LockWholeTable(table.id, LockMode::kRowShare, context.cancel);
  KeyIndex locked;
  for (;;) {
    const StatementContext newest = context.AtNewest();
    std::vector<FoundRows> found = Search(table, columns, values, first_only, newest).Run();
    bool is_current = true;
    for (const FoundRows& part : found) {
      const RowKeys keys = TableKeysOf(table, part.rows);
      const size_t locked_before = locked.size();
      locked.Insert(keys.keys, keys.sources);
      if (locked.size() == locked_before) continue;  // They were read under their locks.
      LockRows(table, keys.LocksIn(table.id), context, mode);
      const SnapshotPtr now = context.services.coordinator.Current();
      is_current = is_current && !HasChangedSince(newest.view, *now, table.id, keys.views());
    }
    if (is_current) return found;
  }
}

}  // namespace freshet
