// A Changelog: applies all of its input, and then gives the rows that are left.

#include <utility>

#include "sql/dataflow/described_changes.h"
#include "sql/query/query_memory.h"
#include "sql/query/row_buffer.h"
#include "sql/query/time_joins.h"

namespace freshet {
namespace {

class LastRows final : public BatchStream {
 public:
  LastRows(const Plan& plan, StreamPtr input, const QueryContext& context)
      : plan_(plan), input_(std::move(input)), memory_(context.budget, "source of changes") {}

  std::optional<Batch> Next() override {
    if (input_) ApplyInput();
    std::vector<std::string_view> rows;
    Arena copies;
    while (next_ < held_.size() && rows.size() < kBatchRows && copies.bytes() < kBatchBytes) {
      if (held_[next_].empty()) {
        ++next_;
        continue;
      }
      rows.push_back(copies.Copy(held_[next_].top()));
      held_[next_].AddToTop(-1);
    }
    if (rows.empty()) return std::nullopt;
    return BatchOf(DecodeRows(rows, plan_.types), rows.size());
  }

 private:
  void ApplyInput() {
    KeyIndex index;
    size_t row_bytes = 0;
    while (const std::optional<Batch> batch = input_->Next()) {
      DescribedChanges changes(*TimeNodeOf<Changelog>(plan_), *batch);
      const std::vector<uint32_t> numbers = index.Insert(changes.keys(), AllRows(batch->size()));
      held_.resize(index.size());
      for (uint32_t row = 0; row < numbers.size(); ++row) {
        ValueStack& held = held_[numbers[row]];
        row_bytes -= held.bytes();
        changes.Apply(row, held);
        row_bytes += held.bytes();
      }
      memory_.Resize(index.bytes() + held_.capacity() * sizeof(ValueStack) + row_bytes);
    }
    input_.reset();
  }

  const Plan& plan_;
  StreamPtr input_;  // Null once it has been read.
  QueryMemory memory_;
  std::vector<ValueStack> held_;  // By key.
  size_t next_ = 0;
};

}  // namespace

StreamPtr OpenChangelog(const Plan& changelog, StreamPtr input, const QueryContext& context) {
  return std::make_unique<LastRows>(changelog, std::move(input), context);
}

}  // namespace freshet
