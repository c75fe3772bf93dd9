#include "sql/query/execute.h"

#include <algorithm>
#include <map>
#include <utility>

#include "sql/plan/time_nodes.h"
#include "sql/query/shared_rows.h"
#include "sql/query/streams.h"
#include "sql/query/time_joins.h"
#include "storage/runtime/check.h"
#include "storage/runtime/overloaded.h"

namespace freshet {
namespace {

// Stands above every node, so that a cancellation is seen however few rows reach the top. It drops
// empty batches, which need not even have columns.
class CheckedStream final : public BatchStream {
 public:
  CheckedStream(StreamPtr input, const CancelToken* cancel)
      : input_(std::move(input)), cancel_(cancel) {}

  std::optional<Batch> Next() override {
    while (true) {
      if (cancel_ != nullptr) cancel_->ThrowIfCancelled();
      std::optional<Batch> batch = input_->Next();
      if (!batch || !batch->empty()) return batch;
    }
  }

 private:
  StreamPtr input_;
  const CancelToken* cancel_;
};

using Bindings = std::map<SharedId, std::shared_ptr<SharedRows>>;

StreamPtr Open(const Plan& plan, const QueryContext& context, const Bindings& shared,
               uint64_t wanted_rows = RowRange::kNoEnd);

struct NodeOpener {
  StreamPtr operator()(const Scan& scan) const {
    if (const std::optional<SharedId> other_side = scan.search.choices_from)
      return OpenJoinLookup(scan, shared.at(*other_side), context);
    return OpenScan(scan, context);
  }
  StreamPtr operator()(const Values& values) const {
    return OpenValues(values, plan.types, context);
  }
  StreamPtr operator()(const Series& series) const {
    return OpenSeries(series, plan.types[0], context);
  }
  StreamPtr operator()(const Filter& filter) const { return OpenFilter(filter, Input(0), context); }
  StreamPtr operator()(const Project& project) const {
    return OpenProject(project, Open(plan.inputs[0], context, shared, wanted_rows), context);
  }
  StreamPtr operator()(const Join& join) const {
    StreamPtr left = Input(0);
    if (join.kind != JoinKind::kInner)
      return OpenOuterJoin(plan, std::move(left), Input(1), context);
    return OpenHashJoin(plan, std::move(left), Input(1), context);
  }
  StreamPtr operator()(const Aggregate&) const {
    return OpenHashAggregate(plan, Input(0), context);
  }
  StreamPtr operator()(const UnionAll&) const {
    std::vector<StreamPtr> inputs;
    inputs.reserve(plan.inputs.size());
    for (size_t index = 0; index < plan.inputs.size(); ++index) inputs.push_back(Input(index));
    return OpenUnionAll(plan.types, std::move(inputs));
  }
  StreamPtr operator()(const Sort&) const { return OpenSort(plan, wanted_rows, Input(0), context); }
  StreamPtr operator()(const Limit& limit) const {
    const RowRange range = EvaluateLimit(limit, context.eval);
    const bool may_skip =
        std::ranges::count(limit.locking, LockWait::kSkipLocked, &RowLocking::wait) > 0;
    StreamPtr rows = Open(plan.inputs[0], context, shared, may_skip ? RowRange::kNoEnd : range.end);
    if (!limit.locking.empty()) rows = OpenLocking(limit, range.end, std::move(rows), context);
    return OpenLimit(range, std::move(rows));
  }
  StreamPtr operator()(const Window&) const { return OpenWindow(plan, Input(0), context); }
  StreamPtr operator()(const TopN&) const { return OpenTopN(plan, Input(0), context); }
  StreamPtr operator()(const Unnest&) const { return OpenUnnest(plan, Input(0)); }
  StreamPtr operator()(const Let& let) const {
    Bindings inner = shared;
    for (size_t i = 0; i < let.ids.size(); ++i)
      inner[let.ids[i]] =
          std::make_shared<SharedRows>(Open(plan.inputs[i], context, inner), context);
    return Open(plan.inputs.back(), context, inner, wanted_rows);
  }
  StreamPtr operator()(const Get& get) const { return OpenGet(get, shared.at(get.id)); }
  StreamPtr operator()(const Fixpoint& fixpoint) const {
    const auto open_step = [&step = plan.inputs[1], &context = context, inner = shared,
                            id = fixpoint.id](std::shared_ptr<SharedRows> last_round) mutable {
      inner[id] = std::move(last_round);
      return Open(step, context, inner);
    };
    return OpenRecursion(fixpoint, Input(0), open_step, context);
  }

  StreamPtr operator()(const Timed& timed) const {
    return std::visit(
        Overloaded{
            [&](const SpreadWindows&) { return OpenSpread(plan, Input(0)); },
            [&](const Sessions&) { return OpenSessions(plan, Input(0), context); },
            [&](const TemporalJoin&) { return NearestJoin(); },
            [&](const AsofJoin&) { return NearestJoin(); },
            [&](const Changelog&) { return OpenChangelog(plan, Input(0), context); },
            [&](const Pattern&) { return OpenPattern(plan, Input(0), context); },
            [](const auto&) -> StreamPtr { FRESHET_FAIL("a query's plan has a node for views"); },
        },
        timed->kind);
  }

  StreamPtr NearestJoin() const {
    StreamPtr left = Input(0);
    return OpenNearestJoin(plan, std::move(left), Input(1), context);
  }

  StreamPtr Input(size_t index) const { return Open(plan.inputs[index], context, shared); }

  const Plan& plan;
  const QueryContext& context;
  const Bindings& shared;
  uint64_t wanted_rows;  // No more than these will be read.
};

StreamPtr Open(const Plan& plan, const QueryContext& context, const Bindings& shared,
               uint64_t wanted_rows) {
  StreamPtr stream = std::visit(NodeOpener{plan, context, shared, wanted_rows}, plan.node);
  return std::make_unique<CheckedStream>(std::move(stream), context.cancel);
}

}  // namespace

std::unique_ptr<BatchStream> OpenQuery(const Plan& plan, const QueryContext& context) {
  return Open(plan, context, {});
}

}  // namespace freshet
