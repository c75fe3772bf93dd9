#include "sql/query/execute.h"

#include <utility>

#include "sql/query/streams.h"

namespace freshet {
namespace {

// Stands above every node, so that a cancellation is seen however few rows reach the top.
class CancellableStream final : public BatchStream {
 public:
  CancellableStream(StreamPtr input, const CancelToken& cancel)
      : input_(std::move(input)), cancel_(cancel) {}

  std::optional<Batch> Next() override {
    cancel_.ThrowIfCancelled();
    return input_->Next();
  }

 private:
  StreamPtr input_;
  const CancelToken& cancel_;
};

StreamPtr Open(const Plan& plan, const QueryContext& context, uint64_t wanted_rows);

struct NodeOpener {
  StreamPtr operator()(const Scan& scan) const { return OpenScan(scan, context); }
  StreamPtr operator()(const Values& values) const {
    return OpenValues(values, plan.types, context);
  }
  StreamPtr operator()(const Series& series) const {
    return OpenSeries(series, plan.types[0], context);
  }
  StreamPtr operator()(const Filter& filter) const { return OpenFilter(filter, Input(0), context); }
  StreamPtr operator()(const Project& project) const {
    return OpenProject(project, Open(plan.inputs[0], context, wanted_rows), context);
  }
  StreamPtr operator()(const Join&) const {
    StreamPtr left = Input(0);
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
    return OpenLimit(range, Open(plan.inputs[0], context, range.end));
  }

  StreamPtr Input(size_t index) const { return OpenQuery(plan.inputs[index], context); }

  const Plan& plan;
  const QueryContext& context;
  uint64_t wanted_rows;  // No more than these will be read.
};

StreamPtr Open(const Plan& plan, const QueryContext& context, uint64_t wanted_rows) {
  StreamPtr stream = std::visit(NodeOpener{plan, context, wanted_rows}, plan.node);
  if (context.cancel == nullptr) return stream;
  return std::make_unique<CancellableStream>(std::move(stream), *context.cancel);
}

}  // namespace

std::unique_ptr<BatchStream> OpenQuery(const Plan& plan, const QueryContext& context) {
  return Open(plan, context, RowRange::kNoEnd);
}

}  // namespace freshet
