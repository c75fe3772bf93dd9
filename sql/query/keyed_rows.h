// Finds and decodes the rows of a relation that is stored as bags under keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/plan/plan.h"
#include "sql/types/batch.h"
#include "storage/store/version.h"

namespace freshet {

// Whether the scan names a single key, and so at most one row.
bool HasWholeKey(const Scan& scan);

// The `wanted` columns of the rows under `keys`, in that order. A key without a row gives none.
Batch FetchRows(const storage::KeyspaceView& rows, std::span<const std::string_view> keys,
                const Layout& layout, std::span<const uint32_t> wanted);

// Collects the rows of bags, to decode them a batch at a time.
class BagDecoder {
 public:
  void Add(std::string_view bag);
  size_t size() const { return weights_.size(); }
  bool empty() const { return weights_.empty(); }
  bool full() const { return weights_.size() >= kBatchRows || bytes_.size() >= kBatchBytes; }

  // The weights are positive. Leaves the decoder empty.
  Batch Finish(const Layout& layout, std::span<const uint32_t> wanted);

 private:
  std::string bytes_;
  std::vector<size_t> row_ends_;
  std::vector<int64_t> weights_;
};

}  // namespace freshet
