// GROUP BY and DISTINCT. Groups come out in the order in which they first appeared, each with the
// written form of its first row's key.
#include <algorithm>
#include <utility>

#include "sql/dataflow/collected_values.h"
#include "sql/dataflow/key_index.h"
#include "sql/functions/collector.h"
#include "sql/query/query_memory.h"
#include "sql/query/row_buffer.h"
#include "sql/query/streams.h"

namespace freshet {
namespace {

class HashAggregate final : public BatchStream {
 public:
  HashAggregate(const Plan& plan, StreamPtr input, const QueryContext& context)
      : aggregate_(std::get<Aggregate>(plan.node)),
        input_(std::move(input)),
        memory_(context.budget, "aggregation"),
        key_buffer_(std::span(plan.types).first(aggregate_.keys.size())) {
    for (const AggregateCall& call : aggregate_.calls) {
      const Type argument =
          HasArgument(call) ? plan.inputs[0].types[call.argument] : Type(TypeId::kInt64);
      accumulators_.push_back(MakeAccumulator(call.kind, argument));
    }
  }

  std::optional<Batch> Next() override {
    if (input_ != nullptr) ReadInput();
    if (next_group_ == keys_.size()) return std::nullopt;
    const size_t end = std::min(keys_.size(), next_group_ + batch_rows_);
    const std::vector<uint32_t> groups = RowsBetween(std::exchange(next_group_, end), end);
    Batch batch = CopyRows(keys_, groups);
    for (const auto& accumulator : accumulators_)
      batch.columns.push_back(accumulator->Results(groups, nullptr));
    return batch;
  }

 private:
  void ReadInput() {
    if (aggregate_.keys.empty()) {
      key_buffer_.Append(BatchOf({}, 1));
      for (const auto& accumulator : accumulators_) accumulator->Resize(1);
    }
    while (const std::optional<Batch> batch = input_->Next()) {
      if (batch->empty()) continue;
      Accumulate(*batch, FindGroups(*batch));
      memory_.Resize(index_.bytes() + key_buffer_.bytes() + AccumulatorBytes());
    }
    input_.reset();
    index_ = KeyIndex();
    keys_ = key_buffer_.Finish();
    memory_.Resize(std::min(keys_.bytes() + AccumulatorBytes(), memory_.bytes()));
    const size_t state_bytes = AccumulatorBytes() / std::max<size_t>(keys_.size(), 1);
    batch_rows_ = RowsPerBatch(MeanRowBytes(keys_) + state_bytes);
  }

  // The group of each row. Adds those that are new.
  std::vector<uint32_t> FindGroups(const Batch& batch) {
    if (aggregate_.keys.empty()) return std::vector<uint32_t>(batch.size());
    const Batch keys = batch.Select(aggregate_.keys);
    const HashedKeys hashed(EncodeKeys(keys.columns, keys.size()));
    std::vector<uint32_t> groups = index_.Insert(hashed, AllRows(keys.size()));

    std::vector<uint32_t> first_rows;
    for (uint32_t row = 0; row < groups.size(); ++row) {
      if (groups[row] == key_buffer_.size() + first_rows.size()) first_rows.push_back(row);
    }
    key_buffer_.Append(keys, first_rows);
    return groups;
  }

  void Accumulate(const Batch& batch, std::span<const uint32_t> groups) {
    for (size_t i = 0; i < accumulators_.size(); ++i) {
      const AggregateCall& call = aggregate_.calls[i];
      accumulators_[i]->Resize(key_buffer_.size());
      if (call.kind == AggregateKind::kCollect) {
        const CollectedRows taken(call, batch, AllRows(batch.size()), groups);
        static_cast<Collector&>(*accumulators_[i])
            .UpdateInOrder(taken.groups, taken.values, taken.weights, taken.sort_keys);
      } else {
        const Column argument = HasArgument(call) ? batch.columns[call.argument] : Column();
        accumulators_[i]->Update(groups, argument, batch.weights);
      }
    }
  }

  size_t AccumulatorBytes() const {
    size_t total = 0;
    for (const auto& accumulator : accumulators_) total += accumulator->bytes();
    return total;
  }

  const Aggregate& aggregate_;
  StreamPtr input_;  // Null once it has been read.
  QueryMemory memory_;
  KeyIndex index_;
  RowBuffer key_buffer_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;

  Batch keys_;  // A row for each group.
  size_t next_group_ = 0;
  size_t batch_rows_ = 0;
};

}  // namespace

StreamPtr OpenHashAggregate(const Plan& aggregate, StreamPtr input, const QueryContext& context) {
  return std::make_unique<HashAggregate>(aggregate, std::move(input), context);
}

}  // namespace freshet
