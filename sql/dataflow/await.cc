#include "sql/dataflow/await.h"

#include <mutex>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/frontiers.h"
#include "sql/dataflow/key_index.h"
#include "sql/dataflow/row_emitter.h"
#include "sql/dataflow/time_queue.h"
#include "sql/dataflow/window_frames.h"
#include "sql/plan/time_nodes.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

class AwaitOperator final : public Operator {
 public:
  AwaitOperator(const Plan& plan, const JobContext& context, Outlet outlet)
      : plan_(plan),
        await_(*TimeNodeOf<Await>(plan)),
        context_(context),
        outlet_(outlet),
        queue_(context, StateKeyspace(context.job, plan.id, 0)) {}

  void Push(size_t /*port*/, const Batch& changes) override {
    const auto times = changes.columns[await_.time.column].values<int64_t>();
    const ByteRows rows = EncodeRows(changes.columns, changes.size());
    const ByteRows ties = await_.ties ? EncodeSortKeys(changes, *await_.ties) : ByteRows();
    const std::lock_guard lock(mutex_);
    std::string order;
    for (size_t row = 0; row < changes.size(); ++row) {
      if (await_.ties) {
        order = ties[row];
        AppendBigEndian(HashBytes(rows[row]), order);
        queue_.Add(times[row], order, rows[row], changes.weights[row]);
      } else {
        queue_.Add(times[row], rows[row], changes.weights[row]);
      }
    }
  }

  void Finish() override {
    RowCopier output(plan_.types, outlet_);
    queue_.Release(context_.frontiers[await_.frontier],
                   [&](int64_t /*time*/, std::string_view row, int64_t weight) {
                     if (weight > 0) output.Add(row, weight);
                   });
    output.Emit();
  }

 private:
  const Plan& plan_;
  const Await& await_;
  const JobContext& context_;
  Outlet outlet_;
  std::mutex mutex_;  // Guards the queue in Push.
  TimeQueue queue_;
};

}  // namespace

std::unique_ptr<Operator> MakeAwaitOperator(const Plan& plan, const JobContext& context,
                                            Outlet outlet) {
  return std::make_unique<AwaitOperator>(plan, context, outlet);
}

}  // namespace freshet
