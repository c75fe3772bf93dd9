#include "sql/dataflow/idle_keys.h"

#include <algorithm>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/keyed_operator.h"
#include "sql/plan/state.h"
#include "sql/plan/timeline.h"

namespace freshet {
namespace {

// After those of the operator itself, of which an aggregate has one for each call.
constexpr uint16_t kFirstIdlePart = UINT16_MAX - 1;
constexpr int64_t kStepsToLive = 16;

class Deadline final : public KeyState {
 public:
  void Load(std::string_view stored) override { time = ReadTimeKey(stored); }
  void Save(std::string& out) const override {
    if (time != kNever) AppendTimeKey(time, out);
  }
  int64_t due() const override { return time; }
  size_t bytes() const override { return 0; }

  int64_t time = kNever;
};

class IdleShard final : public KeyedShard {
 public:
  IdleShard(const Home& home, Forgetter& target, bool retracts)
      : KeyedShard(home), target_(target), retracts_(retracts) {}

  void Renew(const HashedKeys& keys, std::span<const uint32_t> rows, int64_t deadline) {
    for (const uint32_t entry : Read(keys, rows)) {
      if (std::exchange(state<Deadline>(entry).time, deadline) != deadline) MarkChanged(entry);
    }
  }

 private:
  std::unique_ptr<KeyState> NewState() override { return std::make_unique<Deadline>(); }

  void Wake(std::span<const uint32_t> entries, int64_t /*frontier*/) override {
    std::vector<std::string_view> keys;
    for (const uint32_t entry : entries) {
      state<Deadline>(entry).time = kNever;
      keys.push_back(key_of(entry));
    }
    target_.Forget(HashedKeys(PackKeys(keys)), retracts_);
  }

  Forgetter& target_;
  bool retracts_;
};

class IdleKeysOperator final : public KeyedOperator {
 public:
  IdleKeysOperator(const Plan& plan, const JobContext& context, const StateTtl& ttl,
                   Operator& target)
      : KeyedOperator(context, plan.id, ttl.clock, kFirstIdlePart),
        plan_(plan),
        now_(context.now),
        ttl_(ttl.micros),
        target_(target) {
    const bool retracts = ttl.is_view && ForgetsResults(plan);
    for (size_t i = 0; i < UsualShardCount(); ++i)
      AddShard(std::make_unique<IdleShard>(home(), dynamic_cast<Forgetter&>(target), retracts));
  }

  void Push(size_t port, const Batch& changes) override {
    target_.Push(port, changes);
    if (!plan_.inputs[port].append_only) return;
    const int64_t step = std::max<int64_t>(ttl_ / kStepsToLive, 1);
    const int64_t deadline = (now_.micros / step + 1) * step + ttl_;
    const HashedKeys keys(changes, *StateKeysOf(plan_)[port]);
    Route(keys, AllRows(changes.size()), [&](Shard& shard, std::span<const uint32_t> rows) {
      static_cast<IdleShard&>(shard).Renew(keys, rows, deadline);
    });
  }

 private:
  const Plan& plan_;
  const TimestampTz& now_;
  int64_t ttl_;
  Operator& target_;
};

}  // namespace

StateTtl StateTtl::Of(const Relation& job) {
  if (job.timing.state_ttl_ms == 0 || job.timing.timeline == nullptr) return {};
  const std::vector<Frontier>& frontiers = job.timing.timeline->frontiers;
  const auto clock = std::ranges::find_if(frontiers, [](const Frontier& frontier) {
    return std::holds_alternative<ClockFrontier>(frontier.rule);
  });
  return {job.timing.state_ttl_ms * 1000, static_cast<FrontierId>(clock - frontiers.begin()),
          job.kind == RelationKind::kMaterializedView};
}

std::unique_ptr<Operator> MakeIdleKeysOperator(const Plan& plan, const JobContext& context,
                                               const StateTtl& ttl, Operator& target) {
  return std::make_unique<IdleKeysOperator>(plan, context, ttl, target);
}

std::vector<storage::KeyspaceId> IdleKeysKeyspaces(const Plan& plan, RelationId job) {
  return {StateKeyspace(job, plan.id, kFirstIdlePart),
          StateKeyspace(job, plan.id, kFirstIdlePart + 1)};
}

}  // namespace freshet
