#include "sql/dataflow/failed_rows.h"

#include <algorithm>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/error_list.h"
#include "sql/types/text_format.h"
#include "sql/types/wall_time.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

constexpr size_t kMaxPendingEntries = 1024;

}  // namespace

FailedRows::FailedRows(const JobContext& context)
    : clock_(context.clock),
      writer_(context, ErrorsKeyspace(context.job)),
      count_(ReadErrorCount(writer_.Head())) {}

void FailedRows::Add(const Batch& input, const RowErrors& errors) {
  if (errors.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const auto& [row, error] : errors) {
    pending_[{ShortenedForList(error.message()),
              ShortenedForList(DescribeRow(input.columns, row))}] += input.weights[row];
  }
  if (pending_.size() > kMaxPendingEntries) Flush();
}

void FailedRows::Flush() {
  if (pending_.empty()) return;
  const storage::KeyspaceView head = writer_.Head();
  for (const auto& [texts, weight] : std::exchange(pending_, {})) {
    if (weight == 0) continue;
    ErrorEntry entry{.message = texts.first, .record = texts.second, .at = WallTime(clock_)};
    std::string key(kErrorEntryPrefix);
    AppendSized(entry.message, key);
    key += entry.record;
    const std::optional<std::string> stored = head.Get(key);
    if (stored) entry = DecodeErrorEntry(*stored);
    entry.count += weight;
    count_ += weight;
    if (entry.count == 0) {
      writer_.run().Delete(key);
    } else {
      writer_.run().Put(key, EncodeErrorEntry(entry));
    }
  }
  std::string summary;
  AppendVarint(ZigZag(count_), summary);
  writer_.run().Put(kErrorSummaryKey, summary);
  writer_.Stage();
}

void KeepOneErrorForEachRow(RowErrors& errors) {
  std::ranges::stable_sort(errors, {}, &RowError::row);
  errors.erase(std::ranges::unique(errors, {}, &RowError::row).begin(), errors.end());
}

std::vector<uint32_t> RowsWithout(const RowErrors& errors, size_t size) {
  std::vector<bool> failed(size);
  for (const RowError& error : errors) failed[error.row] = true;
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < size; ++row) {
    if (!failed[row]) rows.push_back(row);
  }
  return rows;
}

}  // namespace freshet
