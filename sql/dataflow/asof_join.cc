#include "sql/dataflow/asof_join.h"

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/matchable_rows.h"
#include "sql/dataflow/meetings.h"
#include "sql/dataflow/paged_shard.h"

namespace freshet {
namespace {

// An entry's order is one of these, and then its position.
constexpr char kAsofRight = 0;
constexpr char kAsofLeft = 1;

// A search steps over the right rows that have gone, until they are pruned.
constexpr size_t kRemovalsPerPrune = 64;

bool IsAsofLeft(RowKey key) { return key.bytes[0] == kAsofLeft; }
std::string_view AsofPosition(RowKey key) { return key.order().substr(1); }

class AsofShard final : public PagedShard {
 public:
  AsofShard(const Plan& plan, const JobContext& context, bool complete, Outlet outlet)
      : PagedShard(context, StateKeyspace(context.job, plan.id, 0), complete),
        cancel_(context.cancel),
        meetings_(plan, nullptr),
        outlet_(outlet) {}

  void Add(size_t port, const HashedKeys& keys, std::span<const uint32_t> rows,
           const ByteRows& positions, const ByteRows& encoded, std::span<const int64_t> weights) {
    const std::vector<uint32_t> partitions = Touch(keys, rows);
    for (size_t i = 0; i < rows.size(); ++i) {
      Hold(partitions[i], OrderIn(port == 0 ? kAsofLeft : kAsofRight, positions[rows[i]]),
           encoded[rows[i]], weights[rows[i]]);
    }
  }

 private:
  // Right rows come from the last and go from the first, so that each left row is said again at
  // most once for all that come and once for all that go.
  void Update(uint32_t partition, std::span<const PartitionChange> changes) override {
    PagedRows rows(key_of(partition), last_page_of(partition), writer());
    const auto first_left = std::ranges::find_if(changes, IsAsofLeft, &PartitionChange::key);
    const std::span rights(changes.begin(), first_left);
    for (size_t i = rights.size(); i-- > 0;) {
      if (rights[i].weight > 0) ChangeRight(rows, rights[i]);
    }
    size_t removals = 0;
    for (const PartitionChange& change : rights) {
      if (change.weight > 0) continue;
      ChangeRight(rows, change);
      if (++removals % kRemovalsPerPrune == 0) rows.Prune();
    }
    if (removals > 0) rows.Prune();
    for (const PartitionChange& change : changes.subspan(rights.size())) {
      rows.Upsert(change.key).weight += change.weight;
      Meet(change.key.row(), change.weight,
           RightRowBefore(rows, OrderIn(kAsofRight, AsofPosition(change.key))));
      SpillIfLarge(rows);
    }
    rows.Save();
  }

  void EndFlush() override { outlet_.Emit(meetings_.Take()); }

  void ChangeRight(PagedRows& rows, const PartitionChange& change) {
    int64_t& weight = rows.Upsert(change.key).weight;
    const bool was_there = weight > 0;
    weight += change.weight;
    if (was_there != (weight > 0)) Restate(rows, change.key, was_there ? -1 : 1);
    SpillIfLarge(rows);
  }

  // For a right row that has come (1) or gone (-1).
  void Restate(PagedRows& rows, RowKey right, int64_t sign) {
    before_ = RightRowBefore(rows, right.bytes);
    end_ = PositionOfRightRowAfter(rows, right.bytes);
    PagePlace place = rows.Before(OrderIn(kAsofLeft, AsofPosition(right)));
    while (const PageEntry* left = rows.Next(place)) {
      if (!end_.empty() && AsofPosition(left->key) > end_) break;
      if (left->weight == 0) continue;
      Meet(left->key.row(), -sign * left->weight, before_);
      Meet(left->key.row(), sign * left->weight, right.row());
      if (!rows.IsLarge()) continue;
      order_ = left->key.bytes;
      SpillIfLarge(rows);
      place = rows.After(order_);
    }
  }

  // These two give nothing if there is none.
  static std::string_view RightRowBefore(PagedRows& rows, std::string_view key) {
    PagePlace place = rows.Before(key);
    while (const PageEntry* entry = rows.Previous(place)) {
      if (entry->weight > 0) return entry->key.row();
    }
    return "";
  }

  static std::string_view PositionOfRightRowAfter(PagedRows& rows, std::string_view key) {
    PagePlace place = rows.After(key);
    while (const PageEntry* entry = rows.Next(place)) {
      if (IsAsofLeft(entry->key)) break;
      if (entry->weight > 0) return AsofPosition(entry->key);
    }
    return "";
  }

  void SpillIfLarge(PagedRows& rows) const {
    if (!rows.IsLarge()) return;
    cancel_.ThrowIfCancelled();
    rows.Save();
    rows.Reopen();
  }

  // It lasts until the next call.
  std::string_view OrderIn(char side, std::string_view position) {
    return order_.assign(1, side).append(position);
  }

  void Meet(std::string_view left, int64_t weight, std::string_view right) {
    meetings_.Add(left, weight, right);
    if (meetings_.IsFull()) outlet_.Emit(meetings_.Take());
  }

  const CancelToken& cancel_;
  Meetings meetings_;
  Outlet outlet_;
  std::string order_;  // These three are scratch.
  std::string before_;
  std::string end_;
};

class AsofJoinOperator final : public ShardedOperator {
 public:
  AsofJoinOperator(const Plan& plan, const JobContext& context, Outlet outlet)
      : ShardedOperator(context), plan_(plan), nearness_(Nearness::Of(plan)), outlet_(outlet) {
    const bool complete = IsEmpty(context.store.Head(StateKeyspace(context.job, plan.id, 0)));
    for (size_t i = 0; i < UsualShardCount(); ++i)
      AddShard(std::make_unique<AsofShard>(plan, context, complete, outlet));
  }

  void Push(size_t port, const Batch& changes) override {
    const Join& join = nearness_.join;
    const std::vector<uint32_t> matchable = nearness_.Matchable(changes, port);
    if (matchable.size() < changes.size() && GivesLoneRows(join.kind, port)) {
      std::vector<uint32_t> others;
      std::ranges::set_difference(AllRows(changes.size()), matchable, std::back_inserter(others));
      outlet_.Emit(LoneRows(plan_, port, changes.Take(others), /*matched=*/false));
    }
    const HashedKeys keys(changes, port == 0 ? join.left_keys : join.right_keys);
    const ByteRows positions = nearness_.Positions(changes, port);
    const ByteRows rows = EncodeRows(changes.columns, changes.size());
    Route(keys, matchable, [&](Shard& shard, std::span<const uint32_t> part) {
      static_cast<AsofShard&>(shard).Add(port, keys, part, positions, rows, changes.weights);
    });
  }

 private:
  const Plan& plan_;
  Nearness nearness_;
  Outlet outlet_;
};

}  // namespace

Nearness Nearness::Of(const Plan& join) {
  if (const TemporalJoin* temporal = TimeNodeOf<TemporalJoin>(join)) {
    return {.join = temporal->join,
            .left_time = *temporal->left_time,
            .right_time = *temporal->right_time,
            .ties = temporal->ties};
  }
  const AsofJoin& asof = *TimeNodeOf<AsofJoin>(join);
  Nearness nearness{asof.join, asof.left_time, asof.right_time, asof.looks_back, asof.is_strict};
  for (const uint32_t column : asof.ties)
    nearness.ties.push_back({column, {.descending = true, .nulls_first = true}});
  return nearness;
}

ByteRows Nearness::Positions(const Batch& rows, size_t port) const {
  int16_t among_equal_times = 1;
  if (port == 0) among_equal_times = is_strict ? 0 : 2;
  std::vector<Column> columns = {rows.columns[port == 0 ? left_time : right_time],
                                 Value::Of(TypeId::kInt16, among_equal_times).Repeat(rows.size())};
  std::vector<SortOrder> orders = {{.descending = !looks_back}, {}};
  for (const SortKey& tie : std::span(ties).first(port == 0 ? 0 : ties.size())) {
    columns.push_back(rows.columns[tie.column]);
    orders.push_back(tie.order);
  }
  return EncodeKeys(columns, rows.size(), orders);
}

std::vector<uint32_t> Nearness::Matchable(const Batch& rows, size_t port) const {
  std::vector<uint32_t> matchable =
      MatchableRows(rows, join, port == 0 ? join.left_keys : join.right_keys);
  const Column& time = rows.columns[port == 0 ? left_time : right_time];
  std::erase_if(matchable, [&](uint32_t row) { return time.IsNull(row); });
  return matchable;
}

std::unique_ptr<Operator> MakeAsofJoinOperator(const Plan& plan, const JobContext& context,
                                               Outlet outlet) {
  return std::make_unique<AsofJoinOperator>(plan, context, outlet);
}

}  // namespace freshet
