// What running a statement gives back.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sql/types/batch.h"

namespace freshet {

// The rows, if the statement returns any, are those of `batch` and then those of `more`.
struct StatementResult {
  std::string tag;           // For CommandComplete.
  bool counts_rows = false;  // Whether the number of rows sent follows the tag.
  Batch batch;
  size_t next_row = 0;  // Of `batch`: those before it have been sent.
  std::unique_ptr<BatchStream> more;
};

// A small result from its columns, which are text and of one length.
StatementResult TextResult(std::string tag, std::span<const std::vector<std::string>> columns);

}  // namespace freshet
