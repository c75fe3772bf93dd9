// What running a statement gives back.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sql/types/batch.h"

namespace freshet {

class LiveRows;
struct KsqlAnswer;

// Where COPY FROM puts its rows. Its statement ends with Finish.
class RowSink {
 public:
  virtual ~RowSink() = default;

  virtual void Add(Batch rows) = 0;  // Throws a RefusedRow if it can tell which row is at fault.
  virtual size_t Finish() = 0;       // Returns how many it kept.
};

// The rows, if the statement returns any, are those of `batch` and then those of `more`.
struct StatementResult {
  std::string tag;           // For CommandComplete.
  bool counts_rows = false;  // Whether the number of rows sent follows the tag.
  Batch batch;
  std::unique_ptr<BatchStream> more;
  std::unique_ptr<RowSink> sink;   // Only of COPY FROM.
  std::shared_ptr<LiveRows> live;  // In place of the rows, of SUBSCRIBE and a FETCH from it.
  std::shared_ptr<const KsqlAnswer> answer;  // What ksqlDB's REST API says of it.
};

// A small result from its columns, which are text and of one length.
StatementResult TextResult(std::string tag, std::span<const std::vector<std::string>> columns);

}  // namespace freshet
