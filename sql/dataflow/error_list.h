// The stored form of what freshet.errors shows. A relation's ErrorsKeyspace holds entries under
// keys of its own choosing, and one summary that starts with the count of all its errors.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sql/types/datetime.h"
#include "storage/store/version.h"

namespace freshet {

inline constexpr std::string_view kErrorEntryPrefix = "e";
inline constexpr std::string_view kErrorSummaryKey = "s";

struct ErrorEntry {
  std::string_view position;  // Empty for a view's row.
  std::string_view message;
  std::string_view record;
  TimestampTz at{};
  int64_t count = 0;
};

// A message or a record, cut to the length that is listed.
std::string ShortenedForList(std::string text);

std::string EncodeErrorEntry(const ErrorEntry& entry);
ErrorEntry DecodeErrorEntry(std::string_view bytes);  // Points into `bytes`.

int64_t ReadErrorCount(const storage::KeyspaceView& errors);

}  // namespace freshet
