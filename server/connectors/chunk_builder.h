// Decodes one partition's consecutive records into a chunk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "server/connectors/source.h"
#include "wire/formats/json_decoder.h"

namespace freshet {

class ChunkBuilder {
 public:
  ChunkBuilder(const Relation& source, std::span<const uint32_t> columns,
               std::optional<TimestampUnit> unit);

  void Add(int64_t offset, std::string_view message) {
    chunk_.message_bytes += message.size();
    const DecodeFault* fault = decoder_.Add(message);
    if (fault == nullptr) [[likely]] {
      chunk_.offsets.push_back(offset);
    } else {
      AddFault(offset, message, *fault);
    }
  }

  bool full() const {
    return chunk_.offsets.size() >= kBatchRows || decoder_.bytes() + fault_bytes_ >= kBatchBytes;
  }

  // The caller sets its partition and position. Leaves the builder empty.
  SourceChunk Finish();

 private:
  void AddFault(int64_t offset, std::string_view message, const DecodeFault& fault);

  JsonDecoder decoder_;
  SourceChunk chunk_;
  size_t fault_bytes_ = 0;
};

}  // namespace freshet
