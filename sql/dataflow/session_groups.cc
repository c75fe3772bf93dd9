// Sessions with calls. Their input takes nothing back, so each needs only the states of its calls.
#include <utility>

#include "sql/dataflow/session_shard.h"
#include "sql/functions/merging.h"

namespace freshet {
namespace {

class SessionGroupsShard final : public SessionShard {
 public:
  SessionGroupsShard(const Home& home, const Setting& setting)
      : SessionShard(home, setting), calls_(node().calls.value()), held_calls_(NewAccumulators()) {}

  size_t bytes() const override {
    size_t total = SessionShard::bytes();
    for (const auto& accumulator : held_calls_) total += accumulator->bytes();
    return total;
  }

 private:
  using Accumulators = std::vector<std::unique_ptr<MergingAccumulator>>;

  Accumulators NewAccumulators() const {
    Accumulators made;
    for (const AggregateCall& call : calls_) {
      const Type argument = HasArgument(call) ? plan().inputs[0].types[call.argument] : Type();
      made.push_back(MakeMergingAccumulator(call.kind, argument));
    }
    return made;
  }

  void Keep(const SessionInput& input, std::span<const uint32_t> rows,
            std::span<const uint32_t> numbers, size_t count) override {
    std::vector<int64_t> weights(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) weights[i] = input.changes.weights[rows[i]];
    for (size_t i = 0; i < calls_.size(); ++i) {
      Column argument;
      if (HasArgument(calls_[i])) argument = input.changes.columns[calls_[i].argument].Take(rows);
      held_calls_[i]->Resize(count);
      held_calls_[i]->Update(numbers, argument, weights);
    }
  }

  void ForgetHeld() override { held_calls_ = NewAccumulators(); }

  bool Apply(const Held& change, SessionList& list) override {
    auto& [merged, open, closed] = Meet(change, list);
    const bool is_late = merged.end < change.watermark;
    for (TimeSession& passed : closed) {
      if (!is_late) list.NoteOverlap(passed);
      list.Put(std::move(passed));
    }
    if (is_late) return false;
    for (TimeSession& part : open) {
      Hide(part, list);
      const char* in = part.summary.data();
      for (const auto& accumulator : held_calls_) accumulator->Merge(change.number, in);
    }
    for (const auto& accumulator : held_calls_)
      accumulator->Save({&change.number, 1}, {&merged.summary, 1});
    list.Put(std::move(merged));
    return true;
  }

  void Restate(const TimeSession& session, int64_t sign, SessionList& /*list*/) override {
    Output(session, session.summary, sign);
  }

  Batch Decode(Pending pending) override {
    const std::span<const Type> types = plan().types;
    Batch output{DecodeKeys(pending.partitions, types.first(node().partition.size())),
                 std::move(pending.weights)};
    output.columns.push_back(std::move(pending.starts));
    output.columns.push_back(std::move(pending.ends));

    const std::vector<uint32_t> groups = AllRows(output.size());
    std::vector<const char*> ins(groups.size());
    for (const uint32_t group : groups) ins[group] = pending.items[group].data();
    RowErrors errors;
    for (const auto& accumulator : NewAccumulators()) {
      accumulator->Resize(groups.size());
      accumulator->Load(groups, ins);
      const Type type = types[output.columns.size()];
      output.columns.push_back(accumulator->Results(groups, &errors).As(type));
    }
    if (errors.empty()) return output;
    failed().Add(output, errors);
    return output.Take(RowsWithout(errors, output.size()));
  }

  const std::vector<AggregateCall>& calls_;
  Accumulators held_calls_;  // With a group for each Held.
};

}  // namespace

std::unique_ptr<SessionShard> MakeSessionGroupsShard(const KeyedShard::Home& home,
                                                     const SessionShard::Setting& setting) {
  return std::make_unique<SessionGroupsShard>(home, setting);
}

}  // namespace freshet
