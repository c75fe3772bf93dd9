// MATCH_RECOGNIZE: sorts by partition and order, and ends the input of each partition in turn.
#include <deque>
#include <utility>

#include "sql/dataflow/pattern_matcher.h"
#include "sql/query/partitioned_rows.h"
#include "sql/query/query_memory.h"

namespace freshet {
namespace {

class PatternStream final : public BatchStream {
 public:
  PatternStream(const Plan& plan, StreamPtr input, const QueryContext& context)
      : pattern_(*TimeNodeOf<Pattern>(plan)),
        input_(plan.inputs[0].types, pattern_.partition, pattern_.order, RowRange::kNoEnd,
               std::move(input), context),
        memory_(context.budget, "MATCH_RECOGNIZE"),
        matcher_(plan, context.eval, context.eval.transaction_start,
                 {[this](const Batch& matches) { Hold(matches); },
                  [](const Batch& /*rows*/, const RowErrors& errors) {
                    throw SqlError(errors.front().error);
                  },
                  [&context] {
                    if (context.cancel != nullptr) context.cancel->ThrowIfCancelled();
                  }}) {}

  std::optional<Batch> Next() override {
    while (found_.empty() && !has_ended_) {
      const std::optional<PartitionedBatch> rows = input_.Next();
      has_ended_ = !rows;
      if (rows) Match(*rows);
      for (; partitions_.size() > (has_ended_ ? 0 : 1); partitions_.pop_front())
        matcher_.EndInput(partitions_.front());
      matcher_.Flush();
    }
    if (found_.empty()) return std::nullopt;
    Batch matches = std::move(found_.front());
    found_.pop_front();
    memory_.Resize(memory_.bytes() - std::min(memory_.bytes(), matches.bytes()));
    return matches;
  }

 private:
  // A row without a time has no place in the order, as in a view.
  void Match(const PartitionedBatch& rows) {
    const Column& times = rows.batch.columns[pattern_.order[0].column];
    std::vector<uint32_t> timed;
    std::vector<PartialMatches*> partitions;
    auto start = rows.starts.begin();
    for (uint32_t row = 0; row < rows.batch.size(); ++row) {
      if (start != rows.starts.end() && *start == row) {
        ++start;
        partitions_.emplace_back();
      }
      if (times.IsNull(row)) continue;
      timed.push_back(row);
      partitions.push_back(&partitions_.back());
    }
    if (!timed.empty()) matcher_.Push(rows.batch.Take(timed), partitions);
  }

  void Hold(const Batch& matches) {
    memory_.Resize(memory_.bytes() + matches.bytes());
    found_.push_back(matches);
  }

  const Pattern& pattern_;
  PartitionedRows input_;
  QueryMemory memory_;
  PatternMatcher matcher_;
  std::deque<PartialMatches> partitions_;  // Between batches, only the last.
  std::deque<Batch> found_;
  bool has_ended_ = false;
};

}  // namespace

StreamPtr OpenPattern(const Plan& pattern, StreamPtr input, const QueryContext& context) {
  return std::make_unique<PatternStream>(pattern, std::move(input), context);
}

}  // namespace freshet
