// Sums weighted rows, comparing their written forms, and drops those that cancel.
//
// Cost: a hash look-up a row. What does not fit in memory is split by hash into parts of a scratch
// file, and each part is then summed alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "server/connectors/scratch_file.h"
#include "sql/dataflow/key_index.h"
#include "sql/types/batch.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

struct NetShape {
  std::vector<Type> types;
  std::vector<uint32_t> key;  // None for rows without one.
};

// All is added before any is read. Rows of one key come together in one batch, with retractions
// first. If all fits in memory and there is no key, the retractions come first and then the other
// rows, each in the order given.
class NetChanges final : public BatchStream {
 public:
  // `shape`, `budget` and `scratch` outlive this.
  NetChanges(const NetShape& shape, MemoryBudget& budget, const std::filesystem::path& scratch);

  void Add(const Batch& changes);
  std::optional<Batch> Next() override;  // Never an empty batch.

 private:
  std::vector<uint32_t> Survivors() const;
  size_t BatchLength(std::span<const uint32_t> numbers) const;
  Batch Decode(std::span<const uint32_t> numbers) const;
  std::vector<uint32_t> NumberKeys(std::span<const uint32_t> numbers, KeyIndex& keys) const;
  void Spill();
  void Arrange();
  std::optional<Batch> NextSpilled();

  const NetShape& shape_;
  MemoryBudget& budget_;
  const std::filesystem::path& scratch_;
  int depth_ = 0;  // How often these rows have been split already.

  KeyIndex rows_;
  std::vector<int64_t> weights_;  // By a row's number.
  Reservation memory_;

  bool is_read_ = false;
  std::vector<uint32_t> order_;        // The numbers of the rows to give.
  std::vector<uint32_t> key_numbers_;  // By a row's number, if there is a key.
  size_t given_ = 0;

  std::optional<ScratchFile> file_;
  std::vector<std::vector<ScratchFile::Extent>> parts_;  // Those not yet begun.
  std::unique_ptr<NetChanges> part_;
};

}  // namespace freshet
