#include "sql/dataflow/outputs.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/change_log.h"
#include "sql/dataflow/key_index.h"
#include "sql/dataflow/state_writer.h"
#include "sql/dataflow/stored_rows.h"

namespace freshet {
namespace {

class ViewWriter final : public Operator {
 public:
  ViewWriter(const Layout& layout, const JobContext& context,
             std::function<void(const Batch&)> changed)
      : layout_(layout), context_(context), changed_(std::move(changed)) {}

  void Push(size_t /*port*/, const Batch& changes) override {
    if (changes.columns.size() == layout_.types.size()) {
      Write(changes);
      return changed_(changes);
    }
    Write(changes.Select(AllRows(layout_.types.size())));
    Batch logged = changes;
    std::ranges::rotate(logged.columns,
                        logged.columns.begin() + static_cast<ptrdiff_t>(layout_.types.size()));
    changed_(logged);
  }

  void Finish() override {
    const auto writers = std::exchange(idle_, {});
    context_.workers.ForEach(writers.size(), [&](size_t i) { writers[i]->Stage(); });
  }

 private:
  void Write(const Batch& changes) {
    std::unique_ptr<StateWriter> writer = Borrow();
    if (layout_.arrangement == Arrangement::kChunks) {
      writer->run().Put(LogPosition{context_.epoch, next_chunk_++}.Key(), EncodeChunk(changes));
    } else {
      WriteRowChanges(layout_, changes, writer->run());
    }
    writer->StageIfLarge();
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(writer));
  }

  // Weights add up in any order, so each worker can fill a run of its own.
  std::unique_ptr<StateWriter> Borrow() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<StateWriter>(context_, RowsKeyspace(context_.job));
    std::unique_ptr<StateWriter> writer = std::move(idle_.back());
    idle_.pop_back();
    return writer;
  }

  const Layout& layout_;
  const JobContext& context_;
  std::function<void(const Batch&)> changed_;
  std::atomic<uint64_t> next_chunk_ = 0;
  std::mutex mutex_;  // Guards `idle_`.
  std::vector<std::unique_ptr<StateWriter>> idle_;
};

class SinkOutput final : public Operator {
 public:
  explicit SinkOutput(std::function<void(const Batch&)> changed) : changed_(std::move(changed)) {}

  void Push(size_t /*port*/, const Batch& changes) override { changed_(changes); }

 private:
  std::function<void(const Batch&)> changed_;
};

}  // namespace

std::unique_ptr<Operator> MakeViewWriter(const Layout& layout, const JobContext& context,
                                         std::function<void(const Batch&)> changed) {
  return std::make_unique<ViewWriter>(layout, context, std::move(changed));
}

std::unique_ptr<Operator> MakeSinkOutput(std::function<void(const Batch&)> changed) {
  return std::make_unique<SinkOutput>(std::move(changed));
}

}  // namespace freshet
