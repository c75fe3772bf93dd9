#include "server/statement/rows_by_values.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/statement/key_guard.h"
#include "server/statement/reading.h"
#include "server/statement/start_over.h"
#include "server/statement/table_locks.h"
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

// The distinct values, numbered.
struct Sought {
  explicit Sought(const Batch& all) : values(all) {
    const HashedKeys keys(EncodeKeys(values.columns, values.size()));
    const std::vector<uint32_t> numbers = index.Insert(keys, AllRows(values.size()));
    for (uint32_t row = 0; row < numbers.size(); ++row) {
      if (numbers[row] == first_rows.size()) first_rows.push_back(row);
    }
  }

  const Batch& values;
  KeyIndex index;
  std::vector<uint32_t> first_rows;  // By number.
};

struct Result {
  std::vector<FoundRows> found;

  // By number, the read that found the value, from 1. Values that agree on the parts that are
  // searched by meet the same rows again in a later read.
  std::vector<size_t> found_in;
};

class Search {
 public:
  Search(const Relation& table, std::span<const uint32_t> columns, const Sought& sought,
         bool first_only, const StatementContext& context)
      : table_(table),
        columns_(columns),
        sought_(sought),
        first_only_(first_only),
        context_(context) {
    result_.found_in.resize(sought.first_rows.size());
  }

  Result Run() && {
    Plan plan = MakeScan(table_);
    auto& scan = std::get<Scan>(plan.node);
    const Access access = ChooseAccess(scan, columns_, sought_.values, context_);
    if (access.index) FetchThrough(*access.index, scan);
    if (access.places.size() < 2) {
      if (!access.places.empty()) {
        for (const uint32_t row : sought_.first_rows)
          scan.search.choices.push_back(ValueAt(access.places[0], row));
      }
      Read(plan);
      return std::move(result_);
    }
    for (const uint32_t row : sought_.first_rows) {
      scan.key_prefix.clear();
      for (const size_t place : access.places) scan.key_prefix.push_back(ValueAt(place, row));
      Read(plan);
    }
    return std::move(result_);
  }

 private:
  Expr ValueAt(size_t place, uint32_t row) const {
    return MakeConstant(Value::At(sought_.values.columns[place], row));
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
      compared.push_back(
          CastColumn(batch.columns[columns_[i]], sought_.values.columns[i].type(), false));
    const std::vector<uint32_t> numbers =
        sought_.index.Find(HashedKeys(EncodeKeys(compared, batch.size())), AllRows(batch.size()));

    FoundRows found;
    std::vector<uint32_t> kept;
    for (uint32_t row = 0; row < numbers.size(); ++row) {
      const uint32_t number = numbers[row];
      if (number == KeyIndex::kAbsent) continue;
      if (result_.found_in[number] == 0) {
        result_.found_in[number] = reads_;
      } else if (first_only_ || result_.found_in[number] != reads_) {
        continue;
      }
      kept.push_back(row);
      found.sought.push_back(sought_.first_rows[number]);
    }
    if (kept.empty()) return;
    found.rows = batch.Take(kept);
    bytes_ += found.rows.bytes();
    context_.transaction.Reserve(bytes_);
    result_.found.push_back(std::move(found));
  }

  const Relation& table_;
  std::span<const uint32_t> columns_;
  const Sought& sought_;
  bool first_only_;
  const StatementContext& context_;
  Result result_;
  size_t reads_ = 0;
  size_t bytes_ = 0;
};

// Whether the table's rows in the newest version can still be read as the statement knows them.
bool IsStoredAsKnown(RelationId table, const StatementContext& context) {
  const RelationPtr known = context.view.snapshot->catalog->Find(table);
  const RelationPtr newest = context.services.coordinator.Current()->catalog->Find(table);
  if (known == newest || known == nullptr) return true;
  if (newest == nullptr || newest->layout.key != known->layout.key) return false;
  const std::vector<Type>& types = known->layout.types;
  return std::ranges::mismatch(types, newest->layout.types).in1 == types.end();
}

// Searches again until all that it finds are locked, and have not changed since.
Result LockedSearch(const Relation& table, std::span<const uint32_t> columns, const Sought& sought,
                    LockMode mode, bool first_only, const StatementContext& context) {
  context.transaction.locks().LockWholeTable(table.id, LockMode::kRowShare, context.cancel);
  if (!IsStoredAsKnown(table.id, context)) StartOver(context);
  KeyIndex locked;
  for (;;) {
    const StatementContext newest = context.AtNewest();
    Result result = Search(table, columns, sought, first_only, newest).Run();
    bool is_current = true;
    for (const FoundRows& part : result.found) {
      const RowKeys keys = TableKeysOf(table, part.rows);
      const size_t locked_before = locked.size();
      locked.Insert(keys.keys, keys.sources);
      if (locked.size() == locked_before) continue;  // They were read under their locks.
      LockRows(table, keys.LocksIn(table.id), context, mode);
      const SnapshotPtr now = context.services.coordinator.Current();
      is_current = is_current && !HasChangedSince(newest.view, *now, table.id, keys.views());
    }
    if (is_current) return result;
  }
}

}  // namespace

std::vector<FoundRows> LockRowsWithValues(const Relation& table, std::span<const uint32_t> columns,
                                          const Batch& values, LockMode mode, bool first_only,
                                          const StatementContext& context) {
  if (values.empty()) return {};
  return LockedSearch(table, columns, Sought(values), mode, first_only, context).found;
}

Batch LockOrFindMissing(const Relation& table, std::span<const uint32_t> columns,
                        const Batch& values, LockMode mode, const StatementContext& context) {
  if (values.empty()) return values;
  const Sought sought(values);
  const Result result = LockedSearch(table, columns, sought, mode, /*first_only=*/true, context);
  std::vector<uint32_t> missing;
  for (size_t number = 0; number < result.found_in.size(); ++number) {
    if (result.found_in[number] == 0) missing.push_back(sought.first_rows[number]);
  }
  return values.Take(missing);
}

}  // namespace freshet
