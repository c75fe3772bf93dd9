// Enforces watermark.max_ahead: a time that is too far ahead of the clock does not fit its column.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "server/messages/generated_column.h"

namespace freshet {

class FutureRecords {
 public:
  // `wanted` are the columns that are decoded.
  FutureRecords(const Relation& source, std::span<const uint32_t> wanted);

  bool is_checked() const { return max_ahead_micros_ > 0; }

  void Check(const DecodedRows& rows, FaultList& faults) const;

 private:
  uint32_t column_ = 0;
  std::string name_;
  int64_t max_ahead_micros_ = 0;
};

}  // namespace freshet
