#include "sql/dataflow/top_n.h"

#include <limits>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/leading_rows.h"
#include "sql/dataflow/sharded_operator.h"
#include "sql/plan/row_range.h"

namespace freshet {
namespace {

// The numbers are stored.
enum Part : uint16_t { kLeading = 0, kAfterLeading = 1, kSkipped = 2, kAfterSkipped = 3, kParts };

// Takes the rows up to the end of the range, and of those gives the ones after its start.
class TopNOperator final : public Operator, public Forgetter {
 public:
  TopNOperator(const Plan& plan, const JobContext& context, Outlet outlet) : first_(outlet) {
    const TopN& top = std::get<TopN>(plan.node);
    const RowRange range = EvaluateLimit({top.count, top.offset}, {});
    gives_nothing_ = range.first == range.end;
    if (gives_nothing_) return;
    const bool has_end = range.end <= std::numeric_limits<int64_t>::max();
    const auto add_stage = [&](WindowFunction ranking, uint64_t limit, Part leading, Part rest,
                               bool append_only) {
      LeadingRowsSpec spec{.top = top,
                           .types = plan.types,
                           .ranking = ranking,
                           .limit = static_cast<int64_t>(limit),
                           .gives_the_rest = leading == kSkipped,
                           .leading = StateKeyspace(context.job, plan.id, leading),
                           .expiry = plan.expiry};
      if (!append_only) spec.rest = StateKeyspace(context.job, plan.id, rest);
      stages_.insert(stages_.begin(), MakeLeadingRows(spec, context, first_));
      first_ = {stages_.front().get()};
    };
    const bool append_only = plan.inputs[0].append_only;
    if (range.first > 0) {
      add_stage(WindowFunction::kRowNumber, range.first, kSkipped, kAfterSkipped,
                append_only && !has_end);
    }
    if (has_end) add_stage(top.ranking, range.end, kLeading, kAfterLeading, append_only);
  }

  void Push(size_t /*port*/, const Batch& changes) override {
    if (!gives_nothing_) first_.Emit(changes);
  }

  void Finish() override {
    for (const auto& stage : stages_) stage->Finish();
  }

  void Forget(const HashedKeys& keys, bool retracts) override {
    for (const auto& stage : stages_) dynamic_cast<Forgetter&>(*stage).Forget(keys, retracts);
  }

  size_t cache_bytes() const override {
    size_t total = 0;
    for (const auto& stage : stages_) total += stage->cache_bytes();
    return total;
  }

  void Evict() override {
    for (const auto& stage : stages_) stage->Evict();
  }

 private:
  std::vector<std::unique_ptr<Operator>> stages_;  // In the order that rows pass them.
  Outlet first_;
  bool gives_nothing_ = false;
};

}  // namespace

std::unique_ptr<Operator> MakeTopNOperator(const Plan& plan, const JobContext& context,
                                           FailedRows& /*failed*/, Outlet outlet) {
  return std::make_unique<TopNOperator>(plan, context, outlet);
}

std::vector<storage::KeyspaceId> TopNKeyspaces(const Plan& plan, RelationId job) {
  std::vector<storage::KeyspaceId> keyspaces;
  for (uint16_t part = 0; part < kParts; ++part)
    keyspaces.push_back(StateKeyspace(job, plan.id, part));
  return keyspaces;
}

}  // namespace freshet
