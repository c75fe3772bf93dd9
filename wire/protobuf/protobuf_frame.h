// What follows a schema's id in a registry's frame: the indexes that lead to a message type. Their
// count comes first, all are zigzag varints, and a count of 0 stands for the one index 0.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/protobuf/wire_format.h"

namespace freshet {

// Takes them off the front of `message`. Throws SqlError if they are malformed.
inline void TakeMessageIndexes(std::string_view& message, std::vector<int32_t>& indexes) {
  WireReader reader(message);
  const auto next = [&reader](int64_t greatest) {
    const int64_t number = UnZigZag(reader.Varint());
    if (number < 0 || number > greatest) ThrowMalformed("its frame has no valid message indexes");
    return static_cast<int32_t>(number);
  };
  const int32_t count = next(kMaxProtobufSchemaDepth);
  indexes.assign(count == 0 ? 1 : count, 0);
  for (int32_t i = 0; i < count; ++i) indexes[i] = next(INT32_MAX);
  message = reader.rest();
}

inline void AppendMessageIndexes(std::span<const int32_t> indexes, std::string& out) {
  if (indexes.size() == 1 && indexes[0] == 0) indexes = {};
  AppendVarint(ZigZag(std::ssize(indexes)), out);
  for (const int32_t index : indexes) AppendVarint(ZigZag(index), out);
}

}  // namespace freshet
