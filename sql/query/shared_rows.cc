#include "sql/query/shared_rows.h"

#include <fmt/core.h>

#include <utility>

#include "sql/dataflow/key_index.h"
#include "sql/query/row_buffer.h"

namespace freshet {
namespace {

constexpr size_t kMaxRounds = 10'000'000;

class GetStream final : public BatchStream {
 public:
  GetStream(const Get& get, std::shared_ptr<SharedRows> rows) : get_(get), rows_(std::move(rows)) {}

  std::optional<Batch> Next() override {
    const Batch* batch = rows_->BatchAt(next_);
    if (batch == nullptr) return std::nullopt;
    ++next_;
    return batch->Select(get_.columns);
  }

 private:
  const Get& get_;
  std::shared_ptr<SharedRows> rows_;
  size_t next_ = 0;
};

// Streams its rows, so that a LIMIT can end a recursion that would not end by itself.
class Recursion final : public BatchStream {
 public:
  Recursion(const Fixpoint& fixpoint, StreamPtr start, OpenStep open_step,
            const QueryContext& context)
      : distinct_(fixpoint.distinct),
        open_step_(std::move(open_step)),
        context_(context),
        round_(std::move(start)),
        given_(NewRows()),
        memory_(context.budget, "recursion") {}

  std::optional<Batch> Next() override {
    std::optional<Batch> batch = round_->Next();
    if (!batch) {
      if (given_->empty()) return std::nullopt;
      if (++rounds_ > kMaxRounds) {
        throw SqlError(SqlState::kProgramLimitExceeded,
                       fmt::format("recursive query did not end within {} rounds", kMaxRounds));
      }
      round_ = open_step_(std::exchange(given_, NewRows()));
      return Batch();
    }
    if (distinct_ && !batch->empty()) batch = batch->Take(UnseenRows(*batch));
    given_->Add(*batch);
    return batch;
  }

 private:
  std::shared_ptr<SharedRows> NewRows() const {
    return std::make_shared<SharedRows>(nullptr, context_);
  }

  std::vector<uint32_t> UnseenRows(const Batch& batch) {
    size_t next_number = seen_.size();
    const std::vector<uint32_t> numbers =
        seen_.Insert(HashedKeys(EncodeKeys(batch.columns, batch.size())), AllRows(batch.size()));
    memory_.Resize(seen_.bytes());
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < numbers.size(); ++row) {
      if (numbers[row] != next_number) continue;
      rows.push_back(row);
      ++next_number;
    }
    return rows;
  }

  bool distinct_;
  OpenStep open_step_;
  const QueryContext& context_;
  StreamPtr round_;
  std::shared_ptr<SharedRows> given_;  // By this round so far.
  size_t rounds_ = 0;
  KeyIndex seen_;
  QueryMemory memory_;
};

}  // namespace

SharedRows::SharedRows(StreamPtr input, const QueryContext& context)
    : input_(std::move(input)), memory_(context.budget, "shared subquery") {}

void SharedRows::Add(const Batch& batch) {
  if (batch.empty()) return;
  memory_.Resize(memory_.bytes() +
                 batches_.emplace_back(CopyRows(batch, AllRows(batch.size()))).bytes());
}

const Batch* SharedRows::BatchAt(size_t index) {
  while (index >= batches_.size() && input_) {
    if (const std::optional<Batch> batch = input_->Next()) {
      Add(*batch);
    } else {
      input_.reset();
    }
  }
  return index < batches_.size() ? &batches_[index] : nullptr;
}

StreamPtr OpenGet(const Get& get, std::shared_ptr<SharedRows> rows) {
  return std::make_unique<GetStream>(get, std::move(rows));
}

StreamPtr OpenRecursion(const Fixpoint& fixpoint, StreamPtr start, OpenStep open_step,
                        const QueryContext& context) {
  return std::make_unique<Recursion>(fixpoint, std::move(start), std::move(open_step), context);
}

}  // namespace freshet
