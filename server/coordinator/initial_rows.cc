#include "server/coordinator/initial_rows.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/optimizer/estimates.h"
#include "sql/query/keyed_rows.h"

namespace freshet {
namespace {

// More parts than workers, since those in memory are read faster than those on disk.
constexpr size_t kPartsPerWorker = 4;
constexpr size_t kMaxParts = 64;  // Each has a batch in memory.

class RangeOfRows final : public BatchStream {
 public:
  RangeOfRows(const Scan& scan, storage::Cursor cursor) : scan_(scan), cursor_(std::move(cursor)) {}

  std::optional<Batch> Next() override {
    while (!decoder_.full() && cursor_.Next()) decoder_.Add(cursor_.value());
    if (decoder_.empty()) return std::nullopt;
    return decoder_.Finish(scan_.layout, scan_.columns);
  }

 private:
  const Scan& scan_;
  storage::Cursor cursor_;
  BagDecoder decoder_;
};

}  // namespace

InitialRows::InitialRows(const Plan& leaf, const JobContext& context, bool in_order)
    : workers_(context.workers), query_{.cancel = &context.cancel, .budget = &context.budget} {
  const auto* scan = std::get_if<Scan>(&leaf.node);
  storage::KeyspaceView pinned;
  if (scan != nullptr) pinned = context.store.Head(RowsKeyspace(scan->relation));
  if (scan != nullptr) progress_.total = GuessRowCount(scan->layout, pinned.EstimateBytes());
  if (scan == nullptr || scan->layout.arrangement == Arrangement::kChunks) {
    query_.stored_rows = [pinned](RelationId) { return pinned; };
    parts_.push_back(OpenQuery(leaf, query_));
    return;
  }
  const size_t workers = workers_.workers();
  const size_t parts =
      workers == 1 || in_order ? 1 : std::min(kPartsPerWorker * workers, kMaxParts);
  for (storage::Cursor& cursor : pinned.ScanInParts(parts))
    parts_.push_back(std::make_unique<RangeOfRows>(*scan, std::move(cursor)));
}

bool InitialRows::Read(const Consume& consume) {
  for (bool has_room = true; has_room && !parts_.empty();) {
    query_.cancel->ThrowIfCancelled();
    std::vector<std::optional<Batch>> batches(parts_.size());
    workers_.ForEach(parts_.size(), [&](size_t i) { batches[i] = parts_[i]->Next(); });
    for (size_t i = 0; i < batches.size(); ++i) {
      std::optional<Batch>& batch = batches[i];
      if (batch) {
        progress_.read += static_cast<double>(batch->size());
        progress_.total = std::max(progress_.total, progress_.read);
        has_room = consume(std::move(*batch));
      } else {
        parts_[i].reset();
      }
    }
    std::erase(parts_, nullptr);
  }
  return parts_.empty();
}

}  // namespace freshet
