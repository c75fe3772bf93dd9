// Rows that are computed once and read several times: those of a Let, or of one round of a
// recursion.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "sql/query/query_memory.h"
#include "sql/query/streams.h"

namespace freshet {

// Pulls its input only as far as its foremost reader has come.
class SharedRows {
 public:
  // `input` may be null, for rows that are added instead.
  SharedRows(StreamPtr input, const QueryContext& context);

  bool empty() const { return batches_.empty(); }
  void Add(const Batch& batch);

  // Null past the last.
  const Batch* BatchAt(size_t index);

 private:
  StreamPtr input_;
  std::deque<Batch> batches_;
  QueryMemory memory_;
};

StreamPtr OpenGet(const Get& get, std::shared_ptr<SharedRows> rows);

// For a Scan that takes its choices from `other_side`.
StreamPtr OpenJoinLookup(const Scan& scan, std::shared_ptr<SharedRows> other_side,
                         const QueryContext& context);

// `open_step` gives the rows of the round after the one that it is given.
using OpenStep = std::function<StreamPtr(std::shared_ptr<SharedRows>)>;
StreamPtr OpenRecursion(const Fixpoint& fixpoint, StreamPtr start, OpenStep open_step,
                        const QueryContext& context);

}  // namespace freshet
