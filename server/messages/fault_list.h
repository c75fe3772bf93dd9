// Collects what is wrong with a chunk's messages, from all that read them: one bad record a
// message.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "server/connectors/source.h"
#include "server/messages/message.h"
#include "wire/formats/decoding.h"

namespace freshet {

// No more of a message than this is ever shown, or needed to show it.
inline constexpr size_t kKeptRecordBytes = 1028;

class FaultList {
 public:
  // `columns` are the relation's, for those that the fault numbers. `row` counts only if there are
  // misfits.
  void Add(const Message& message, uint32_t row, const DecodeFault& fault,
           std::span<const uint32_t> columns, std::string_view prefix = "");

  // For a misfit whose cause is listed already.
  void AddMisfit(Misfit misfit) { misfits_.push_back(misfit); }

  // Their columns are the relation's.
  std::span<const Misfit> misfits() const { return misfits_; }
  void ForgetRows() { misfits_.clear(); }

  size_t bytes() const { return bytes_; }

  // `columns` are those of the chunk. Leaves the list empty.
  void MoveTo(SourceChunk& chunk, std::span<const uint32_t> columns);

 private:
  std::vector<Misfit> misfits_;
  std::map<int64_t, BadRecord> records_;  // By offset.
  size_t bytes_ = 0;
};

}  // namespace freshet
