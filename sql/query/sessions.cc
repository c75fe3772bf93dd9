// Sessions: sorts by partition and time, and holds each session's rows until its end is known.
#include <deque>
#include <utility>

#include "sql/dataflow/session_bounds.h"
#include "sql/plan/time_nodes.h"
#include "sql/query/partitioned_rows.h"
#include "sql/query/query_memory.h"

namespace freshet {
namespace {

class SessionStream final : public BatchStream {
 public:
  SessionStream(const Plan& plan, StreamPtr input, const QueryContext& context)
      : node_(*TimeNodeOf<Sessions>(plan)),
        type_(plan.types.back()),
        input_(plan.inputs[0].types, node_.partition, std::vector<SortKey>{{node_.time, {}}},
               RowRange::kNoEnd, std::move(input), context),
        memory_(context.budget, "session window") {}

  std::optional<Batch> Next() override {
    while (!is_read_ && (batches_.empty() || ReachesLastSession(batches_.front()))) Read();
    if (batches_.empty()) return std::nullopt;
    Batch batch = std::move(batches_.front());
    batches_.pop_front();
    memory_.Resize(memory_.bytes() - batch.bytes());
    rows_ -= batch.size();

    ColumnBuilder starts(type_, batch.size());
    ColumnBuilder ends(type_, batch.size());
    for (size_t row = 0; row < batch.size(); ++row) {
      AppendSessionTime(spans_.front().start, starts);
      AppendSessionTime(spans_.front().end, ends);
      if (--spans_.front().rows == 0) spans_.pop_front();
    }
    batch.columns.push_back(starts.Finish());
    batch.columns.push_back(ends.Finish());
    return batch;
  }

 private:
  struct Span {
    int64_t start;
    int64_t end;
    size_t rows;
  };

  bool ReachesLastSession(const Batch& first) const {
    return rows_ - spans_.back().rows < first.size();
  }

  void Read() {
    std::optional<PartitionedBatch> next = input_.Next();
    is_read_ = !next;
    if (!next) return;
    auto partition_start = next->starts.begin();
    for (uint32_t row = 0; row < next->batch.size(); ++row) {
      const int64_t time = SessionTimeAt(next->batch.columns[node_.time], row);
      const bool is_first = partition_start != next->starts.end() && *partition_start == row;
      if (is_first) ++partition_start;
      // NULL sorts last, but stands for an early time.
      if (is_first || time > spans_.back().end || time < spans_.back().start)
        spans_.push_back({time, time, 0});
      spans_.back().end = SessionEnd(time, node_.gap);
      ++spans_.back().rows;
    }
    rows_ += next->batch.size();
    memory_.Resize(memory_.bytes() + next->batch.bytes());
    batches_.push_back(std::move(next->batch));
  }

  const Sessions& node_;
  Type type_;
  PartitionedRows input_;
  QueryMemory memory_;
  bool is_read_ = false;

  // The rows that were read and not yet given, and their sessions.
  std::deque<Batch> batches_;
  std::deque<Span> spans_;
  size_t rows_ = 0;
};

}  // namespace

StreamPtr OpenSessions(const Plan& sessions, StreamPtr input, const QueryContext& context) {
  return std::make_unique<SessionStream>(sessions, std::move(input), context);
}

}  // namespace freshet
