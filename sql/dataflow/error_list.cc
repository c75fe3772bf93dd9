#include "sql/dataflow/error_list.h"

#include "sql/types/utf8.h"
#include "storage/runtime/varint.h"

namespace freshet {

std::string ShortenedForList(std::string text) {
  constexpr size_t kMaxTextBytes = 1024;
  if (text.size() <= kMaxTextBytes) return text;
  return std::string(TruncateToBytes(text, kMaxTextBytes)) + "...";
}

std::string EncodeErrorEntry(const ErrorEntry& entry) {
  std::string bytes;
  AppendSized(entry.position, bytes);
  AppendSized(entry.message, bytes);
  AppendSized(entry.record, bytes);
  AppendVarint(ZigZag(entry.at.micros), bytes);
  AppendVarint(ZigZag(entry.count), bytes);
  return bytes;
}

ErrorEntry DecodeErrorEntry(std::string_view bytes) {
  const char* in = bytes.data();
  ErrorEntry entry;
  entry.position = ReadSized(in);
  entry.message = ReadSized(in);
  entry.record = ReadSized(in);
  entry.at = {UnZigZag(ReadVarint(in))};
  entry.count = UnZigZag(ReadVarint(in));
  return entry;
}

int64_t ReadErrorCount(const storage::KeyspaceView& errors) {
  const std::optional<std::string> summary = errors.Get(kErrorSummaryKey);
  if (!summary) return 0;
  const char* in = summary->data();
  return UnZigZag(ReadVarint(in));
}

}  // namespace freshet
