// Every join but the inner one.
//
// Rule:  the right input becomes a hash table. A batch of left rows gives its pairs, and then what
//        the join says of each row, matched or not. A full join ends with the unmatched right rows.
// Cost:  linear in the inputs and the pairs with equal keys; a row that needs only one match stops
//        there. Space is the right input.

#include <algorithm>
#include <utility>

#include "sql/dataflow/matchable_rows.h"
#include "sql/query/join_table.h"
#include "sql/query/query_memory.h"
#include "sql/query/streams.h"

namespace freshet {
namespace {

class OuterJoin final : public BatchStream {
 public:
  OuterJoin(const Plan& plan, StreamPtr left, StreamPtr right, const QueryContext& context)
      : plan_(plan),
        join_(std::get<Join>(plan.node)),
        context_(context),
        left_(std::move(left)),
        right_(std::move(right)),
        table_(plan.inputs[1].types),
        memory_(context.budget, "join") {}

  std::optional<Batch> Next() override {
    if (!searching_.empty()) return NextPairs();
    if (!probe_.empty()) return FinishProbe();
    std::optional<Batch> batch = left_ ? left_->Next() : std::nullopt;
    if (!batch) {
      left_.reset();
      return NextUnmatchedRight();
    }
    if (!batch->empty()) StartProbe(std::move(*batch));
    return Batch();
  }

 private:
  // Only once it is needed: a subquery does not run, or fail, for an outer query without rows.
  void Build() {
    if (!right_) return;
    while (const std::optional<Batch> batch = right_->Next()) {
      if (batch->empty()) continue;
      table_.Add(*batch, join_.right_keys, MatchableRows(*batch, join_, join_.right_keys));
      memory_.Resize(table_.bytes());
    }
    right_.reset();
    table_.Finish();
    table_row_bytes_ = MeanRowBytes(table_.rows());
    if (join_.kind == JoinKind::kFull) right_matched_.resize(table_.rows().size());
  }

  void StartProbe(Batch batch) {
    Build();
    probe_ = std::move(batch);
    batch_rows_ = RowsPerBatch(table_row_bytes_ + MeanRowBytes(probe_));
    candidates_ = table_.FirstMatches(probe_, join_.left_keys);
    matched_.assign(probe_.size(), false);
    const bool key_decides = !GivesPairs(join_.kind) && !join_.condition;
    for (auto row = static_cast<uint32_t>(probe_.size()); row-- > 0;) {
      if (candidates_[row] == kNoRow) continue;
      if (key_decides) {
        matched_[row] = true;
      } else {
        searching_.push_back(row);
      }
    }
  }

  Batch NextPairs() {
    std::vector<uint32_t> left_rows;
    std::vector<uint32_t> right_rows;
    while (!searching_.empty() && left_rows.size() < batch_rows_) {
      const uint32_t row = searching_.back();
      if (candidates_[row] == kNoRow || (matched_[row] && !GivesPairs(join_.kind))) {
        searching_.pop_back();
        continue;
      }
      left_rows.push_back(row);
      right_rows.push_back(std::exchange(candidates_[row], table_.NextMatch(candidates_[row])));
    }
    Batch pairs = probe_.Take(left_rows);
    for (Column& column : CopyRows(table_.rows(), right_rows).columns)
      pairs.columns.push_back(std::move(column));
    const std::vector<uint32_t> passed = join_.condition
                                             ? SelectRows(*join_.condition, pairs, context_.eval)
                                             : AllRows(pairs.size());
    for (const uint32_t pair : passed) {
      matched_[left_rows[pair]] = true;
      if (join_.kind == JoinKind::kFull) right_matched_[right_rows[pair]] = true;
    }
    if (!GivesPairs(join_.kind)) return {};
    return passed.size() == pairs.size() ? pairs : pairs.Take(passed);
  }

  Batch FinishProbe() {
    Batch rows = std::exchange(probe_, {});
    if (join_.kind == JoinKind::kMark) {
      ColumnBuilder marks(TypeId::kBool, rows.size());
      for (const bool matched : matched_) marks.Append(matched);
      rows.columns.push_back(marks.Finish());
      return rows;
    }
    const bool wanted = join_.kind == JoinKind::kSemi;
    std::vector<uint32_t> chosen = AllRows(rows.size());
    std::erase_if(chosen, [&](uint32_t row) { return matched_[row] != wanted; });
    return LoneRows(plan_, 0, rows.Take(chosen), wanted);
  }

  std::optional<Batch> NextUnmatchedRight() {
    if (join_.kind != JoinKind::kFull) return std::nullopt;
    Build();
    std::vector<uint32_t> rows;
    for (; next_right_ < right_matched_.size() && rows.size() < RowsPerBatch(table_row_bytes_);
         ++next_right_) {
      if (!right_matched_[next_right_]) rows.push_back(next_right_);
    }
    if (rows.empty()) return std::nullopt;
    return LoneRows(plan_, 1, CopyRows(table_.rows(), rows), /*matched=*/false);
  }

  const Plan& plan_;
  const Join& join_;
  const QueryContext& context_;
  StreamPtr left_;
  StreamPtr right_;
  JoinTable table_;
  QueryMemory memory_;
  size_t table_row_bytes_ = 0;
  std::vector<bool> right_matched_;
  uint32_t next_right_ = 0;

  Batch probe_;
  size_t batch_rows_ = 0;
  std::vector<uint32_t> candidates_;  // By probe row, the next right row with its key.
  std::vector<bool> matched_;         // By probe row.
  std::vector<uint32_t> searching_;   // Probe rows with candidates left, the next one last.
};

}  // namespace

StreamPtr OpenOuterJoin(const Plan& join, StreamPtr left, StreamPtr right,
                        const QueryContext& context) {
  return std::make_unique<OuterJoin>(join, std::move(left), std::move(right), context);
}

}  // namespace freshet
