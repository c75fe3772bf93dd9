#include "sql/dataflow/interval_join.h"

#include <array>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/frontiers.h"
#include "sql/dataflow/interval_lone_rows.h"
#include "sql/dataflow/staged_operator.h"
#include "sql/dataflow/stateless.h"
#include "sql/dataflow/time_buckets.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

// The parts 0 to 3 hold the inputs' rows.
constexpr uint16_t kFirstLoneRowsPart = 4;

BucketedRows::Keyspaces IntervalKeyspaces(const Plan& plan, RelationId job, size_t port) {
  return {StateKeyspace(job, plan.id, static_cast<uint16_t>(2 * port)),
          StateKeyspace(job, plan.id, static_cast<uint16_t>(2 * port + 1))};
}

// As in SQL, an infinite time stays as it is.
int64_t TimeAfter(int64_t time, int64_t shift) {
  int64_t sum = 0;
  if (!IsFinite(Timestamp{time})) return time;
  if (__builtin_add_overflow(time, shift, &sum)) return shift < 0 ? INT64_MIN : INT64_MAX;
  return sum;
}

// For each of an input's times, those of the other's rows that it can match.
std::vector<TimeRange> ReachOf(const IntervalJoin& node, size_t port,
                               std::span<const int64_t> times) {
  const std::optional<int64_t> from = port == 0 ? node.least : node.greatest;
  const std::optional<int64_t> to = port == 0 ? node.greatest : node.least;
  const int64_t sign = port == 0 ? 1 : -1;
  std::vector<TimeRange> reach(times.size(), {INT64_MIN, INT64_MAX});
  for (size_t row = 0; row < times.size(); ++row) {
    if (from) reach[row].first = TimeAfter(times[row], sign * *from);
    if (to) reach[row].last = TimeAfter(times[row], sign * *to);
  }
  return reach;
}

using BothBuckets = std::array<TimeBuckets, 2>;

class IntervalShard final : public Shard {
 public:
  IntervalShard(const Plan& plan, const JobContext& context, const BothBuckets& buckets)
      : buckets_(buckets),
        sides_{{{context, IntervalKeyspaces(plan, context.job, 0), plan.inputs[0].append_only},
                {context, IntervalKeyspaces(plan, context.job, 1), plan.inputs[1].append_only}}} {}

  void Keep(const Arrival& arrival, std::span<const int64_t> times,
            std::span<const uint32_t> rows) {
    const TimeBuckets& buckets = buckets_[arrival.port];
    std::vector<TimedRow> places;
    std::vector<TimedRow> timed;
    places.reserve(rows.size());
    timed.reserve(rows.size());
    for (const uint32_t row : rows) {
      const int64_t bucket = buckets.Of(times[row]);
      if (bucket < buckets.first_live()) continue;
      places.push_back({row, bucket});
      timed.push_back({row, times[row]});
    }
    sides_[arrival.port].Add(arrival.keys.keys, places, LedByTimes(arrival.rows, timed),
                             arrival.changes.weights);
  }

  void Probe(const Arrival& arrival, std::span<const uint32_t> rows, Matches& matches) {
    const size_t other = 1 - arrival.port;
    std::vector<TimedRow> places;
    places.reserve(2 * rows.size());
    for (const uint32_t row : rows) {
      const auto [first, last] = buckets_[other].Covering(arrival.reach[row]);
      if (first <= last) places.push_back({row, first});
      if (first < last) places.push_back({row, last});
    }
    sides_[other].Probe(arrival.keys.keys, std::move(places), matches);
  }

  void ForgetExpired() {
    for (const size_t port : {0U, 1U}) sides_[port].ForgetBefore(buckets_[port].first_live());
  }

  void Flush() override {
    for (BucketedRows& side : sides_) side.Flush(SIZE_MAX);
  }
  bool FlushSome() override {
    return sides_[0].Flush(kEntriesPerRelease) || sides_[1].Flush(kEntriesPerRelease);
  }
  void Evict() override {
    for (BucketedRows& side : sides_) side.Evict();
  }
  size_t bytes() const override { return sides_[0].bytes() + sides_[1].bytes(); }

 private:
  const BothBuckets& buckets_;
  std::array<BucketedRows, 2> sides_;
};

// Gives the pairs whose keys are equal and whose times are within the bounds.
class PairsInReach final : public ShardedOperator {
 public:
  PairsInReach(const Plan& plan, const JobContext& context, Outlet outlet)
      : ShardedOperator(context),
        plan_(plan),
        node_(*TimeNodeOf<IntervalJoin>(plan)),
        job_(context),
        outlet_(outlet),
        buckets_{{{context, IntervalKeyspaces(plan, context.job, 0), BucketLength()},
                  {context, IntervalKeyspaces(plan, context.job, 1), BucketLength()}}} {
    for (size_t i = 0; i < UsualShardCount(); ++i)
      AddShard(std::make_unique<IntervalShard>(plan, context, buckets_));
  }

  void Push(size_t port, const Batch& changes) override {
    const std::vector<uint32_t>& key_columns =
        port == 0 ? node_.join.left_keys : node_.join.right_keys;
    const Column& time = changes.columns[port == 0 ? node_.left_time : node_.right_time];
    std::vector<uint32_t> matchable = MatchableRows(changes, node_.join, key_columns);
    std::erase_if(matchable, [&](uint32_t row) { return time.IsNull(row); });

    const auto times = time.values<int64_t>();
    int64_t last = INT64_MIN;
    for (const uint32_t row : matchable) last = std::max(last, times[row]);
    buckets_[port].Note(last);

    const HashedKeys keys(changes, key_columns);
    const ByteRows rows = EncodeRows(changes.columns, changes.size());
    const std::vector<TimeRange> reach = ReachOf(node_, port, times);
    const Arrival arrival{port, changes, keys, rows, reach};
    Matches matches(arrival, plan_.inputs[1 - port].types, job_.cancel, outlet_);
    Route(keys, matchable, [&](Shard& shard, std::span<const uint32_t> part) {
      static_cast<IntervalShard&>(shard).Keep(arrival, times, part);
      static_cast<IntervalShard&>(shard).Probe(arrival, part, matches);
    });
  }

  void Finish() override {
    ShardedOperator::Finish();
    if (node_.left_expiry) buckets_[0].Expire(job_.frontiers[*node_.left_expiry]);
    if (node_.right_expiry) buckets_[1].Expire(job_.frontiers[*node_.right_expiry]);
    ForEachShard([](Shard& shard) { static_cast<IntervalShard&>(shard).ForgetExpired(); });
  }

 private:
  std::optional<int64_t> BucketLength() const {
    if (!node_.least || !node_.greatest) return std::nullopt;
    return std::max<int64_t>(*node_.greatest - *node_.least, 0) + 1;
  }

  const Plan& plan_;
  const IntervalJoin& node_;
  const JobContext& job_;
  Outlet outlet_;
  BothBuckets buckets_;
};

class IntervalJoinOperator final : public StagedOperator {
 public:
  IntervalJoinOperator(const Plan& plan, const JobContext& context, FailedRows& failed,
                       Outlet outlet) {
    const Join& join = TimeNodeOf<IntervalJoin>(plan)->join;
    Outlet pairs{&matched_};
    if (join.condition) {
      condition_.predicate = *join.condition;
      pairs = {AddStage(MakeFilterOperator(condition_, failed, pairs))};
    }
    pairs_ = AddStage(std::make_unique<PairsInReach>(plan, context, pairs));

    const uint32_t left_width = Width(plan.inputs[0]);
    if (GivesPairs(join.kind)) matched_.AddTap({ColumnRange(Width(plan)), outlet});
    for (const size_t port : {0U, 1U}) {
      if (!GivesLoneRows(join.kind, port)) continue;
      const auto part = static_cast<uint16_t>(kFirstLoneRowsPart + port);
      lone_rows_[port] = AddStage(MakeIntervalLoneRows(
          plan, port, context, StateKeyspace(context.job, plan.id, part), outlet));
      matched_.AddTap({ColumnRange(Width(plan.inputs[port]), port * left_width),
                       {lone_rows_[port], kMatchedRowsPort}});
    }
  }

  void Push(size_t port, const Batch& changes) override {
    if (lone_rows_[port] != nullptr) lone_rows_[port]->Push(kAllRowsPort, changes);
    pairs_->Push(port, changes);
  }

 private:
  Filter condition_;
  FanOut matched_;
  Operator* pairs_ = nullptr;
  std::array<Operator*, 2> lone_rows_{};  // Null for an input of which only pairs are given.
};

}  // namespace

std::unique_ptr<Operator> MakeIntervalJoinOperator(const Plan& plan, const JobContext& context,
                                                   FailedRows& failed, Outlet outlet) {
  return std::make_unique<IntervalJoinOperator>(plan, context, failed, outlet);
}

}  // namespace freshet
