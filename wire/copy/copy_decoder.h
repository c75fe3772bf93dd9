// Reads the data of a COPY, which may be cut anywhere, into batches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/types/batch.h"
#include "sql/types/sql_error.h"
#include "wire/copy/copy_format.h"

namespace freshet {

inline SqlError BadFormat(std::string message) {
  return {SqlState::kBadCopyFileFormat, std::move(message)};
}

// The context of its errors begins with the name that it was given: `COPY orders, line 3: "..."`.
class CopyDecoder {
 public:
  virtual ~CopyDecoder() = default;

  // Only copies the bytes.
  virtual void Append(std::string_view bytes) { buffer_ += bytes; }
  void AppendEnd() { is_complete_ = true; }

  // Nothing until there is a full batch, or the end. It gives the rows before a bad one, and throws
  // on the next call, so that whoever checks them further reports the first fault of all.
  // `warn` is told of what was read as the format says, but looks like a mistake.
  std::optional<Batch> Next(const std::function<void(const SqlError&)>& warn);

  // The context for a row of the last batch, and for the line that is being waited for.
  virtual std::string PlaceOfRow(size_t row, bool with_text) const = 0;
  virtual std::string PlaceOfNext() const = 0;

  size_t bytes() const { return buffer_.capacity(); }

 protected:
  CopyDecoder(CopyFormat format, std::string name);

  // Takes a row off the front of `bytes` and adds it to the columns, unless it is not all there.
  virtual bool ReadRow(std::string_view& bytes) = 0;

  std::string PlaceOfLine(uint64_t line) const;

  const CopyFormat format_;
  std::string buffer_;  // It keeps the last batch's bytes until the next one is begun.
  bool is_complete_ = false;
  std::vector<ColumnBuilder> columns_;
  size_t rows_ = 0;  // In `columns_`.
  std::vector<SqlError> warnings_;

 private:
  bool FillBatch();

  std::string name_;
  size_t batch_start_ = 0;  // These two are places in `buffer_`.
  size_t read_ = 0;
  std::optional<SqlError> failure_;
};

std::unique_ptr<CopyDecoder> NewDelimitedDecoder(CopyFormat format, std::string name);
std::unique_ptr<CopyDecoder> NewBinaryDecoder(CopyFormat format, std::string name);

}  // namespace freshet
