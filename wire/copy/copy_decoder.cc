#include "wire/copy/copy_decoder.h"

#include <fmt/core.h>

#include <utility>

namespace freshet {

CopyDecoder::CopyDecoder(CopyFormat format, std::string name)
    : format_(std::move(format)), name_(std::move(name)) {
  columns_.reserve(format_.columns.size());
  for (const CopyColumn& column : format_.columns) columns_.emplace_back(column.type);
}

std::optional<Batch> CopyDecoder::Next(const std::function<void(const SqlError&)>& warn) {
  bool is_ready = true;
  try {
    if (!failure_) is_ready = FillBatch();
  } catch (const SqlError& error) {
    failure_ = error;
  }
  for (const SqlError& warning : std::exchange(warnings_, {})) warn(warning);
  if (!is_ready) return std::nullopt;
  if (rows_ == 0) {
    if (failure_) throw SqlError(*failure_);
    return std::nullopt;
  }
  Batch batch{.weights = std::vector<int64_t>(rows_, 1)};
  batch.columns.reserve(columns_.size());
  for (ColumnBuilder& column : columns_) {
    column.Truncate(rows_);
    batch.columns.push_back(column.Finish());
    column = ColumnBuilder(column.type(), is_complete_ ? 0 : rows_);
  }
  rows_ = 0;
  return batch;
}

bool CopyDecoder::FillBatch() {
  if (rows_ == 0) {
    // Never moving more than is dropped keeps one huge piece from being moved once a batch.
    if (2 * read_ >= buffer_.size()) buffer_.erase(0, std::exchange(read_, 0));
    batch_start_ = read_;
  }
  std::string_view unread = std::string_view(buffer_).substr(read_);
  for (;;) {
    const bool has_row = ReadRow(unread);
    read_ = buffer_.size() - unread.size();
    if (!has_row) break;
    if (++rows_ == kBatchRows || read_ - batch_start_ >= kBatchBytes) return true;
  }
  if (unread.size() > kMaxCopyRowBytes) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("cannot read a row of more than {} bytes", kMaxCopyRowBytes))
        .WithContext(PlaceOfNext());
  }
  return is_complete_;
}

std::string CopyDecoder::PlaceOfLine(uint64_t line) const {
  return fmt::format("{}, line {}", name_, line);
}

}  // namespace freshet
