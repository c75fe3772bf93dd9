// Finds and decodes the rows of a relation that is stored as bags under keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/expr/evaluate.h"
#include "sql/plan/plan.h"
#include "sql/types/batch.h"

namespace freshet {

// Whether the scan names a single key, and so at most one row.
bool HasWholeKey(const Scan& scan);

// The bytes that the scan's keys start with. Nothing if no key can match, because a value is NULL
// or is none that its column could hold.
std::optional<std::string> EncodeKeyPrefix(const Scan& scan, const EvalContext& context);

// Collects the rows of bags, to decode them a batch at a time.
class BagDecoder {
 public:
  void Add(std::string_view bag);
  bool empty() const { return weights_.empty(); }
  bool full() const { return weights_.size() >= kBatchRows || bytes_.size() >= kBatchBytes; }

  // The scan's columns, with positive weights. Leaves the decoder empty.
  Batch Finish(const Scan& scan);

 private:
  std::string bytes_;
  std::vector<size_t> row_ends_;
  std::vector<int64_t> weights_;
};

}  // namespace freshet
