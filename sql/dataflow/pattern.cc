#include "sql/dataflow/pattern.h"

#include "sql/dataflow/keyed_operator.h"
#include "sql/dataflow/pattern_matcher.h"
#include "sql/dataflow/single_rows.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

class PatternKeyState final : public KeyState {
 public:
  explicit PatternKeyState(const PatternMatcher& matcher) : matcher_(matcher) {}

  void Load(std::string_view stored) override {
    const char* in = stored.data();
    partition.rows = static_cast<int64_t>(ReadVarint(in));
    partition.recent = ReadSized(in);
    const size_t count = ReadVarint(in);
    partition.ways.Assign(ReadSized(in), count);
  }

  void Save(std::string& out) const override {
    if (partition.ways.empty() && partition.recent.empty()) return;
    AppendVarint(partition.rows, out);
    AppendSized(partition.recent, out);
    AppendVarint(partition.ways.count(), out);
    AppendSized(partition.ways.bytes(), out);
  }

  int64_t due() const override { return matcher_.DueTime(partition).value_or(kNever); }

  size_t bytes() const override {
    return sizeof *this + partition.ways.capacity() + partition.recent.capacity();
  }

  PartialMatches partition;

 private:
  const PatternMatcher& matcher_;
};

class PatternShard final : public KeyedShard {
 public:
  PatternShard(const Home& home, const Plan& plan, FailedRows& failed, Outlet outlet)
      : KeyedShard(home),
        matcher_(
            plan, {}, home.context.now,
            {[outlet](const Batch& matches) { outlet.Emit(matches); },
             [&failed](const Batch& rows, const RowErrors& errors) { failed.Add(rows, errors); },
             [&cancel = home.context.cancel] { cancel.ThrowIfCancelled(); }}) {}

  void Apply(const Batch& changes, const HashedKeys& keys, std::span<const uint32_t> rows) {
    const std::vector<uint32_t> entries = Touch(keys, rows);
    std::vector<PartialMatches*> partitions;
    partitions.reserve(entries.size());
    for (const uint32_t entry : entries) partitions.push_back(&PartitionOf(entry));
    matcher_.Push(changes.Take(rows), partitions);
    for (const uint32_t entry : entries) Measure(entry);
  }

 private:
  PartialMatches& PartitionOf(uint32_t entry) { return state<PatternKeyState>(entry).partition; }

  std::unique_ptr<KeyState> NewState() override {
    return std::make_unique<PatternKeyState>(matcher_);
  }

  void Wake(std::span<const uint32_t> entries, int64_t frontier) override {
    for (const uint32_t entry : entries) matcher_.AdvanceTime(frontier, PartitionOf(entry));
  }

  void BeginFlush(std::span<const uint32_t> /*changed*/) override { matcher_.Flush(); }

  PatternMatcher matcher_;
};

class PatternOperator final : public KeyedOperator {
 public:
  PatternOperator(const Plan& plan, const JobContext& context, FailedRows& failed, Outlet outlet)
      : KeyedOperator(context, plan.id, TimeNodeOf<Pattern>(plan)->frontier),
        pattern_(*TimeNodeOf<Pattern>(plan)) {
    for (size_t i = UsualShardCount(); i > 0; --i)
      AddShard(std::make_unique<PatternShard>(home(), plan, failed, outlet));
  }

  void Push(size_t /*port*/, const Batch& changes) override {
    ForEachBatchOfSingleRows(changes, [&](const Batch& batch) {
      const HashedKeys keys(batch, pattern_.partition);
      Route(keys, AllRows(batch.size()), [&](Shard& shard, std::span<const uint32_t> rows) {
        static_cast<PatternShard&>(shard).Apply(batch, keys, rows);
      });
    });
  }

 private:
  const Pattern& pattern_;
};

}  // namespace

std::unique_ptr<Operator> MakePatternOperator(const Plan& plan, const JobContext& context,
                                              FailedRows& failed, Outlet outlet) {
  return std::make_unique<PatternOperator>(plan, context, failed, outlet);
}

}  // namespace freshet
