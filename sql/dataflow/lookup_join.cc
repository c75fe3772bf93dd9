#include "sql/dataflow/lookup_join.h"

#include <mutex>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/bucketed_rows.h"
#include "sql/dataflow/frontiers.h"
#include "sql/dataflow/meetings.h"
#include "sql/dataflow/staged_operator.h"
#include "sql/dataflow/value_stack.h"
#include "sql/plan/column_range.h"
#include "sql/plan/expressions.h"
#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

// The numbers are stored. Those of a KeyedOperator come first.
enum LookupPart : uint16_t { kLookupBags = 2, kLookupPages = 3, kLookupQueue = 4 };

std::vector<TimedRow> InOneBucket(std::span<const uint32_t> rows) {
  std::vector<TimedRow> places;
  places.reserve(rows.size());
  for (const uint32_t row : rows) places.push_back({row, 0});
  return places;
}

// The bag of right rows for each row of a left batch. It is the sink of a SideProbe.
class FoundBags {
 public:
  // Returns the first of `rows` with each key, which are all that need be looked up.
  std::vector<uint32_t> Begin(const HashedKeys& keys, std::span<const uint32_t> rows) {
    if (std::exchange(bytes_, 0) > kBatchBytes) bags_.clear();
    KeyIndex index;
    const std::vector<uint32_t> numbers = index.Insert(keys, rows);
    bag_of_.assign(keys.hashes.size(), KeyIndex::kAbsent);
    std::vector<uint32_t> firsts;
    for (size_t i = 0; i < rows.size(); ++i) {
      bag_of_[rows[i]] = numbers[i];
      if (numbers[i] == firsts.size()) firsts.push_back(rows[i]);
    }
    bags_.resize(std::max(bags_.size(), firsts.size()));
    for (std::string& bag : std::span(bags_).first(firsts.size())) bag.clear();
    return firsts;
  }

  bool AddBag(uint32_t row, std::string_view bag) {
    bool has_pages = false;
    storage::ForEachInBag(bag, [&](std::string_view item, int64_t weight) {
      has_pages = has_pages || item.empty();
      if (!item.empty()) storage::AppendToBag(item, weight, bags_[bag_of_[row]]);
    });
    bytes_ += bag.size();
    return has_pages;
  }
  void Emit() {}

  void End(std::span<const uint32_t> firsts) {
    for (const uint32_t row : firsts) storage::ConsolidateBag(bags_[bag_of_[row]]);
  }

  std::string_view operator[](size_t row) const {
    return bag_of_[row] == KeyIndex::kAbsent ? std::string_view("") : bags_[bag_of_[row]];
  }

 private:
  std::vector<std::string> bags_;  // Their memory serves the next batch too.
  std::vector<uint32_t> bag_of_;
  size_t bytes_ = 0;
};

struct LookupShard final : Shard {
  LookupShard(const Plan& plan, const JobContext& context)
      : rows(context,
             {StateKeyspace(context.job, plan.id, kLookupBags),
              StateKeyspace(context.job, plan.id, kLookupPages)},
             plan.inputs[1].append_only) {}

  void Flush() override { rows.Flush(SIZE_MAX); }
  bool FlushSome() override { return rows.Flush(kEntriesPerRelease); }
  void Evict() override { rows.Evict(); }
  size_t bytes() const override { return rows.bytes(); }

  BucketedRows rows;
};

class LookupTable final : public ShardedOperator {
 public:
  LookupTable(const Plan& plan, const JobContext& context)
      : ShardedOperator(context), join_(TimeNodeOf<TemporalJoin>(plan)->join) {
    for (size_t i = 0; i < UsualShardCount(); ++i)
      AddShard(std::make_unique<LookupShard>(plan, context));
  }

  void Push(size_t /*port*/, const Batch& changes) override {
    const HashedKeys keys(changes, join_.right_keys);
    Route(keys, MatchableRows(changes, join_, join_.right_keys),
          [&](Shard& shard, std::span<const uint32_t> part) {
            const ByteRows items = EncodeRows(changes.Take(part).columns, part.size());
            static_cast<LookupShard&>(shard).rows.Add(keys.keys, InOneBucket(part), items,
                                                      changes.weights);
          });
  }

  // The result lasts until the next call.
  const FoundBags& Find(const Batch& left) {
    const HashedKeys keys(left, join_.left_keys);
    const std::vector<uint32_t> firsts =
        found_.Begin(keys, MatchableRows(left, join_, join_.left_keys));
    Route(keys, firsts, [&](Shard& shard, std::span<const uint32_t> part) {
      static_cast<LookupShard&>(shard).rows.Probe(keys.keys, InOneBucket(part), found_);
    });
    found_.End(firsts);
    return found_;
  }

 private:
  const Join& join_;
  FoundBags found_;
};

// Takes left batches, and joins them at once.
class Lookups final : public KeyedOperator {
 public:
  Lookups(const Plan& plan, const JobContext& context, LookupTable& table, FailedRows& failed,
          Outlet outlet)
      : KeyedOperator(context, plan.id, std::nullopt),
        remembers_(!plan.inputs[0].append_only),
        own_columns_(
            ColumnsExcept(plan.inputs[0].types.size(), TimeNodeOf<TemporalJoin>(plan)->stamps)),
        table_(table),
        meetings_(plan, &failed),
        outlet_(outlet) {
    for (size_t i = 0; i < UsualShardCount(); ++i) AddShard(std::make_unique<MemoShard>(home()));
  }

  void Push(size_t /*port*/, const Batch& left) override {
    const FoundBags& found = table_.Find(left);
    const ByteRows rows = EncodeRows(left.columns, left.size());
    if (remembers_) {
      MeetAndRemember(left, rows, found);
    } else {
      for (size_t row = 0; row < left.size(); ++row) Meet(rows[row], left.weights[row], found[row]);
    }
    outlet_.Emit(meetings_.Take());
  }

 private:
  // For each left row, the bags that its copies have met.
  class MemoShard final : public KeyedShard {
   public:
    explicit MemoShard(const Home& home) : KeyedShard(home) {}

    using KeyedShard::Measure;
    using KeyedShard::Touch;
    ValueStack& met(uint32_t entry) { return state<ValueStack>(entry); }

   private:
    std::unique_ptr<KeyState> NewState() override { return std::make_unique<ValueStack>(); }
  };

  void MeetAndRemember(const Batch& left, const ByteRows& rows, const FoundBags& found) {
    const HashedKeys keys(EncodeRows(left.Select(own_columns_).columns, left.size()));
    Route(keys, AllRows(left.size()), [&](Shard& shard, std::span<const uint32_t> part) {
      auto& memos = static_cast<MemoShard&>(shard);
      const std::vector<uint32_t> entries = memos.Touch(keys, part);
      for (size_t i = 0; i < part.size(); ++i) {
        Change(rows[part[i]], left.weights[part[i]], found[part[i]], memos.met(entries[i]));
        memos.Measure(entries[i]);
      }
    });
  }

  // A row may be taken back before it is added, so either sign undoes the other.
  void Change(std::string_view row, int64_t weight, std::string_view bag, ValueStack& met) {
    while (weight != 0 && !met.empty() && (weight < 0) != (met.top_copies() < 0)) {
      const int64_t undone =
          std::abs(weight) < std::abs(met.top_copies()) ? weight : -met.top_copies();
      Meet(row, undone, met.top());
      met.AddToTop(undone);
      weight -= undone;
    }
    if (weight == 0) return;
    Meet(row, weight, bag);
    met.Push(bag, weight);
  }

  void Meet(std::string_view row, int64_t weight, std::string_view bag) {
    meetings_.Add(row, weight);
    storage::ForEachInBag(
        bag, [&](std::string_view right, int64_t copies) { meetings_.AddRight(right, copies); });
    if (meetings_.IsFull()) outlet_.Emit(meetings_.Take());
  }

  bool remembers_;
  std::vector<uint32_t> own_columns_;  // Those of the left input but its stamps.
  LookupTable& table_;
  Meetings meetings_;
  Outlet outlet_;
};

class LookupJoinOperator final : public StagedOperator {
 public:
  LookupJoinOperator(const Plan& plan, const JobContext& context, FailedRows& failed, Outlet outlet)
      : plan_(plan),
        context_(context),
        table_(AddStage(std::make_unique<LookupTable>(plan, context))),
        lookups_(AddStage(std::make_unique<Lookups>(plan, context, *table_, failed, outlet))),
        waiting_(context, StateKeyspace(context.job, plan.id, kLookupQueue)) {}

  void Push(size_t port, const Batch& changes) override {
    if (port == 1) return table_->Push(port, changes);
    const std::string chunk = EncodeChunk(changes);
    const std::lock_guard lock(mutex_);
    std::string order;
    AppendBigEndian(++batches_, order);
    waiting_.Add(static_cast<int64_t>(context_.epoch), order, chunk, 1);
  }

  void Finish() override {
    const std::vector<Type>& types = plan_.inputs[0].types;
    const bool has_begun =
        context_.frontiers[TimeNodeOf<TemporalJoin>(plan_)->frontier] != INT64_MIN;
    waiting_.Release(has_begun ? static_cast<int64_t>(context_.epoch) + 1 : INT64_MIN,
                     [&](int64_t /*epoch*/, std::string_view chunk, int64_t /*weight*/) {
                       lookups_->Push(0, DecodeChunk(chunk, types, ColumnRange(types.size())));
                     });
    StagedOperator::Finish();
  }

 private:
  const Plan& plan_;
  const JobContext& context_;
  LookupTable* table_;
  Lookups* lookups_;
  std::mutex mutex_;   // Guards the rest in Push.
  TimeQueue waiting_;  // Left batches, by epoch and number.
  uint64_t batches_ = 0;
};

}  // namespace

std::unique_ptr<Operator> MakeLookupJoinOperator(const Plan& plan, const JobContext& context,
                                                 FailedRows& failed, Outlet outlet) {
  return std::make_unique<LookupJoinOperator>(plan, context, failed, outlet);
}

std::set<RelationId> RelationsLookedUp(const Plan& plan) {
  std::map<SharedId, const Plan*> unread;
  std::vector<const Plan*> wanted;
  ForEachNode(plan, [&](const Plan& node) {
    const auto* let = std::get_if<Let>(&node.node);
    for (size_t i = 0; let != nullptr && i < let->ids.size(); ++i)
      unread[let->ids[i]] = &node.inputs[i];
    const TemporalJoin* temporal = TimeNodeOf<TemporalJoin>(node);
    if (temporal != nullptr && !temporal->left_time) wanted.push_back(&node.inputs[1]);
  });
  std::set<RelationId> relations;
  for (size_t i = 0; i < wanted.size(); ++i) {
    ForEachNode(*wanted[i], [&](const Plan& node) {
      if (const auto* scan = std::get_if<Scan>(&node.node)) relations.insert(scan->relation);
      if (!Is<Get>(node)) return;
      if (auto shared = unread.extract(std::get<Get>(node.node).id))
        wanted.push_back(shared.mapped());
    });
  }
  return relations;
}

}  // namespace freshet
