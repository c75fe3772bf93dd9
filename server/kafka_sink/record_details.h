// The times and headers of records, from the columns of a sink that are written as those.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "sql/catalog/relation.h"
#include "sql/types/batch.h"
#include "sql/types/time_zone.h"
#include "wire/kafka/record_list.h"

namespace freshet {

class RecordDetails {
 public:
  RecordDetails() = default;

  // `zone` is that of a time without one. Empty for UTC.
  RecordDetails(const Relation& sink, const std::string& zone);

  bool any() const { return time_ || headers_; }

  // About what they add to the row's record. Throws SqlError if no record can have its time.
  size_t Measure(const Batch& rows, size_t row) const;

  // For the entry that was added last.
  void Add(const Batch& rows, size_t row, kafka::RecordList& out) const;

 private:
  int64_t MillisOf(const Batch& rows, size_t row) const;

  std::optional<uint32_t> time_;
  std::optional<uint32_t> headers_;
  std::shared_ptr<const TimeZone> zone_;  // Null if no time is shifted.
};

}  // namespace freshet
