// How SQL spells the enums of feed.h. Each array is in the order of its enum.
#pragma once

#include <array>
#include <string_view>

#include "sql/catalog/feed.h"

namespace freshet {

inline constexpr std::array<std::string_view, 3> kFormatWords = {"PLAIN", "UPSERT", "DEBEZIUM"};
inline constexpr std::array<std::string_view, 6> kEncodingWords = {"JSON",  "CSV",  "TEXT",
                                                                   "BYTES", "AVRO", "PROTOBUF"};
inline constexpr std::array<std::string_view, 10> kPartWords = {
    "key",    "timestamp", "partition", "offset",  "header",
    "header", "topic",     "headers",   "deleted", "source"};
inline constexpr std::array<std::string_view, 3> kSinkModeWords = {"append-only", "upsert",
                                                                   "changelog"};

inline std::string_view WordFor(SinkMode mode) {
  return kSinkModeWords.at(static_cast<size_t>(mode));
}
inline std::string_view WordFor(MessageFormat format) {
  return kFormatWords.at(static_cast<size_t>(format));
}
inline std::string_view WordFor(MessageEncoding encoding) {
  return kEncodingWords.at(static_cast<size_t>(encoding));
}
inline std::string_view WordFor(MessagePart part) {
  return kPartWords.at(static_cast<size_t>(part));
}

}  // namespace freshet
