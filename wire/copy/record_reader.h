// Cuts text or CSV into records, and a record into fields. The bytes may arrive in any pieces.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/copy/copy_format.h"

namespace freshet {

struct RecordValue {
  std::string_view text;  // Without quotes and escapes.
  bool is_null = false;   // It was written exactly as the format's NULL.
  bool is_plain = true;   // It was written without quotes and escapes.
};

enum class RecordDialect : uint8_t {
  // The first line ending says which kind the rest have, though CSV may mix LF and CRLF.
  kCopy,

  // CSV as other programs write it. A quote opens only at the start of a value, so 5" is two plain
  // characters. There is no end marker, and any line ending ends a record as soon as it is seen.
  kCommonCsv,

  kLines,  // Likewise, with no quotes at all.
};

// Errors are thrown without their place, which line() gives.
class RecordReader {
 public:
  // `format` outlives this.
  explicit RecordReader(const CopyFormat& format, RecordDialect dialect = RecordDialect::kCopy);

  // Takes the next record off the front of `bytes`, and gives it without its line ending. If it is
  // not all there, call again with the same bytes and more; they are not scanned twice.
  std::optional<std::string_view> Next(std::string_view& bytes, bool is_last);

  // Of the record that Next gave last. They last until the next call.
  std::span<const RecordValue> Split(std::string_view record);

  // Of one that was cut elsewhere, in kCommonCsv. Throws if it holds several.
  std::span<const RecordValue> SplitAlone(std::string_view record);

  uint64_t line() const { return line_; }  // Where that record ends, from 1.
  uint64_t first_line() const { return first_line_; }
  bool ended() const { return ended_; }  // By the marker \.

  // After Split: a quote that began in the middle of a value took in a line break.
  bool joined_lines() const { return joined_lines_; }

 private:
  enum class Ending : uint8_t { kUnknown, kLf, kCr, kCrLf };

  bool ScanToLineEnd(std::string_view bytes, bool is_last);
  bool MayOpenQuote(std::string_view before) const;
  void NoteEnding(Ending ending);
  std::optional<std::string_view> WithoutEndMarker(std::string_view record);
  void SplitPlain(std::string_view record);
  void SplitCsv(std::string_view record);
  void SplitCommonCsv(std::string_view record);
  std::string_view TakeQuoted(std::string_view& rest, char*& out) const;
  void SplitText(std::string_view record);
  void AddValue(std::string_view text, std::string_view written);

  const CopyFormat& format_;
  RecordDialect dialect_;
  std::array<bool, 256> is_special_{};
  Ending ending_ = Ending::kUnknown;
  uint64_t line_ = 0;
  uint64_t first_line_ = 0;
  bool ended_ = false;
  bool after_return_ = false;  // An LF that comes next belongs to the last record.

  // Of the record at hand.
  bool is_open_ = false;
  size_t scanned_ = 0;
  bool in_quotes_ = false;
  bool is_plain_ = true;  // It has neither quotes nor escapes.
  bool joined_lines_ = false;
  std::optional<size_t> marker_at_;

  std::vector<RecordValue> values_;
  std::string unescaped_;
};

}  // namespace freshet
