// An inner equi-join or cross join.
//
// Rule:  there are no statistics, so both inputs are read in turn until one ends. That one is the
//        smaller, and becomes the hash table. The other probes it: first what was read ahead, then
//        the rest as it comes.
// Cost:  linear in the inputs and the output. Space is twice the smaller input.
#include <algorithm>
#include <deque>
#include <utility>

#include "sql/dataflow/key_index.h"
#include "sql/dataflow/matchable_rows.h"
#include "sql/query/join_table.h"
#include "sql/query/query_memory.h"
#include "sql/query/row_buffer.h"
#include "sql/query/streams.h"

namespace freshet {
namespace {

// One input, and what has been read of it but not yet used.
class JoinInput {
 public:
  JoinInput(StreamPtr stream, const Plan& plan, const Join& join, const std::vector<uint32_t>& keys)
      : stream_(std::move(stream)), types_(plan.types), join_(join), keys_(keys) {}

  const std::vector<Type>& types() const { return types_; }
  const std::vector<uint32_t>& keys() const { return keys_; }
  size_t bytes_ahead() const { return bytes_ahead_; }
  bool ended() const { return stream_ == nullptr; }

  void ReadAhead() {
    const std::optional<Batch> batch = Pull();
    if (!batch) return;
    const std::vector<uint32_t> rows = MatchableRows(*batch, join_, keys_);
    if (rows.empty()) return;
    bytes_ahead_ += ahead_.emplace_back(CopyRows(*batch, rows)).bytes();
  }

  std::optional<Batch> Next() {
    if (ahead_.empty()) return Pull();
    Batch batch = std::move(ahead_.front());
    ahead_.pop_front();
    bytes_ahead_ -= batch.bytes();
    return batch;
  }

 private:
  std::optional<Batch> Pull() {
    if (ended()) return std::nullopt;
    std::optional<Batch> batch = stream_->Next();
    if (!batch) stream_.reset();
    return batch;
  }

  StreamPtr stream_;
  const std::vector<Type>& types_;
  const Join& join_;
  const std::vector<uint32_t>& keys_;
  std::deque<Batch> ahead_;
  size_t bytes_ahead_ = 0;
};

class HashJoin final : public BatchStream {
 public:
  HashJoin(JoinInput left, JoinInput right, const QueryContext& context)
      : left_(std::move(left)),
        right_(std::move(right)),
        cancel_(context.cancel),
        memory_(context.budget, "join") {}

  std::optional<Batch> Next() override {
    if (table_ == nullptr) Build();
    if (table_->rows().empty()) return std::nullopt;
    if (probe_row_ == probe_.size() && !ReadProbe()) return std::nullopt;
    return NextMatches();
  }

 private:
  JoinInput& build_input() { return builds_left_ ? left_ : right_; }
  JoinInput& probe_input() { return builds_left_ ? right_ : left_; }

  void Reserve() {
    const size_t table_bytes = table_ == nullptr ? 0 : table_->bytes();
    memory_.Resize(left_.bytes_ahead() + right_.bytes_ahead() + table_bytes);
  }

  void Build() {
    while (!left_.ended() && !right_.ended()) {
      JoinInput& smaller = left_.bytes_ahead() < right_.bytes_ahead() ? left_ : right_;
      smaller.ReadAhead();
      Reserve();
    }
    builds_left_ = left_.ended();
    table_ = std::make_unique<JoinTable>(build_input().types());
    while (const std::optional<Batch> batch = build_input().Next()) {
      if (cancel_ != nullptr) cancel_->ThrowIfCancelled();
      table_->Add(*batch, build_input().keys(), AllRows(batch->size()));
      Reserve();
    }
    table_->Finish();
    table_row_bytes_ = MeanRowBytes(table_->rows());
  }

  bool ReadProbe() {
    std::optional<Batch> batch = probe_input().Next();
    while (batch && batch->empty()) batch = probe_input().Next();
    if (!batch) return false;
    Reserve();
    probe_ = std::move(*batch);
    probe_row_ = 0;
    matches_ = table_->FirstMatches(probe_, probe_input().keys());
    batch_rows_ = RowsPerBatch(table_row_bytes_ + MeanRowBytes(probe_));
    return true;
  }

  Batch NextMatches() {
    std::vector<uint32_t> probe_rows;
    std::vector<uint32_t> table_rows;
    while (probe_row_ < probe_.size() && probe_rows.size() < batch_rows_) {
      uint32_t& match = matches_[probe_row_];
      if (match != kNoRow) {
        probe_rows.push_back(probe_row_);
        table_rows.push_back(match);
        match = table_->NextMatch(match);
      }
      if (match == kNoRow) ++probe_row_;
    }
    Batch joined = probe_.Take(probe_rows);
    const std::vector<Column> found = CopyRows(table_->rows(), table_rows).columns;
    const auto place = builds_left_ ? joined.columns.begin() : joined.columns.end();
    joined.columns.insert(place, found.begin(), found.end());
    return joined;
  }

  JoinInput left_;
  JoinInput right_;
  const CancelToken* cancel_;
  QueryMemory memory_;

  bool builds_left_ = false;
  std::unique_ptr<JoinTable> table_;
  size_t table_row_bytes_ = 0;

  Batch probe_;
  uint32_t probe_row_ = 0;         // Those before it have given all their matches.
  std::vector<uint32_t> matches_;  // By probe row, the next one to give.
  size_t batch_rows_ = 0;
};

}  // namespace

StreamPtr OpenHashJoin(const Plan& join, StreamPtr left, StreamPtr right,
                       const QueryContext& context) {
  const Join& keys = std::get<Join>(join.node);
  return std::make_unique<HashJoin>(
      JoinInput(std::move(left), join.inputs[0], keys, keys.left_keys),
      JoinInput(std::move(right), join.inputs[1], keys, keys.right_keys), context);
}

}  // namespace freshet
