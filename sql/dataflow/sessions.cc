#include "sql/dataflow/sessions.h"

#include <utility>

#include "sql/dataflow/frontiers.h"
#include "sql/dataflow/session_shard.h"
#include "sql/expr/evaluate.h"

namespace freshet {
namespace {

class SessionsOperator final : public KeyedOperator {
 public:
  SessionsOperator(const Plan& plan, const TimeServices& services, Outlet outlet)
      : KeyedOperator(services.context, plan.id, TimeNodeOf<Sessions>(plan)->frontier),
        node_(*TimeNodeOf<Sessions>(plan)),
        setting_{plan, services, outlet},
        stored_columns_(StoredSessionColumns(plan)) {
    const auto make = node_.calls ? MakeSessionGroupsShard : MakeSessionRowsShard;
    const size_t shards = node_.partition.empty() ? 1 : UsualShardCount();
    for (size_t i = 0; i < shards; ++i) AddShard(make(home(), setting_));
  }

  void Push(size_t /*port*/, const Batch& changes) override {
    const HashedKeys keys(changes, node_.partition);
    SessionInput input{changes, keys};
    if (!node_.calls)
      input.rows = EncodeRows(changes.Select(stored_columns_).columns, changes.size());
    std::vector<uint32_t> rows = AllRows(changes.size());
    Column watermarks;
    if (node_.lateness && node_.bound) {
      const Batch stamps = changes.Select({&node_.lateness->watermark, 1});
      watermarks = Evaluate({&*node_.bound, 1}, stamps, {})[0];
      input.watermarks = watermarks.values<int64_t>();
      DropRowsWithoutTime(changes, *node_.lateness, rows);
    }
    Route(keys, rows, [&](Shard& shard, std::span<const uint32_t> own) {
      static_cast<SessionShard&>(shard).Process(input, own);
    });
  }

  void Hold() override {}

  void Finish() override {
    if (node_.frontier) setting_.frontier = setting_.services.context.frontiers[*node_.frontier];
    KeyedOperator::Finish();
  }

 private:
  void DropRowsWithoutTime(const Batch& changes, const Lateness& lateness,
                           std::vector<uint32_t>& rows) const {
    const Column& times = changes.columns[node_.time];
    if (times.null_bits() == nullptr) return;
    std::vector<uint32_t> late;
    for (const uint32_t row : std::exchange(rows, {}))
      (times.IsNull(row) ? late : rows).push_back(row);
    setting_.services.late.Add(changes, late, lateness);
  }

  const Sessions& node_;
  SessionShard::Setting setting_;
  std::vector<uint32_t> stored_columns_;
};

}  // namespace

std::unique_ptr<Operator> MakeSessionsOperator(const Plan& plan, const TimeServices& services,
                                               Outlet outlet) {
  return std::make_unique<SessionsOperator>(plan, services, outlet);
}

}  // namespace freshet
