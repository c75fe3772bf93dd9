#include <fmt/core.h>

#include <utility>

#include "sql/types/binary_format.h"
#include "sql/types/binary_numbers.h"
#include "wire/copy/copy_decoder.h"

namespace freshet {
namespace {

constexpr uint32_t kHasOidsFlag = 1U << 16;
constexpr uint32_t kCriticalFlags = 0xffff0000;
constexpr int16_t kEndOfRows = -1;
constexpr int32_t kNullSize = -1;

// A signature, flags and an extension; then each row as a count, and a size before each value.
class BinaryDecoder final : public CopyDecoder {
 public:
  BinaryDecoder(CopyFormat format, std::string name)
      : CopyDecoder(std::move(format), std::move(name)) {}

  std::string PlaceOfRow(size_t row, bool /*with_text*/) const override {
    return PlaceOfLine(first_of_batch_ + row);
  }
  std::string PlaceOfNext() const override { return PlaceOfLine(next_row_); }

 private:
  bool ReadRow(std::string_view& bytes) override {
    if (!has_header_ && !ReadHeader(bytes)) return false;
    try {
      if (!ReadCount(bytes) || !ReadValues(bytes)) return false;
    } catch (const SqlError& error) {
      const std::string column = column_ ? ", column " + format_.columns[*column_].name : "";
      throw SqlError(error).WithContext(PlaceOfNext() + column);
    }
    if (rows_ == 0) first_of_batch_ = next_row_;
    ++next_row_;
    return true;
  }

  // Whether `count` bytes are there. Throws if they never will be.
  bool Has(std::string_view bytes, size_t count,
           const char* problem = "unexpected EOF in COPY data") const {
    if (bytes.size() < count && is_complete_) throw BadFormat(problem);
    return bytes.size() >= count;
  }

  bool ReadHeader(std::string_view& bytes) {
    std::string_view rest = bytes;
    if (rest.size() < kBinaryCopySignature.size() && !is_complete_) return false;
    if (!rest.starts_with(kBinaryCopySignature)) {
      throw BadFormat("COPY file signature not recognized")
          .WithHint("FORMAT binary reads only what COPY wrote in that format.");
    }
    rest.remove_prefix(kBinaryCopySignature.size());
    if (!Has(rest, sizeof(uint32_t), "invalid COPY file header (missing flags)")) return false;
    const auto flags = Receive<uint32_t>(rest);
    if ((flags & kHasOidsFlag) != 0) throw BadFormat("invalid COPY file header (WITH OIDS)");
    if ((flags & kCriticalFlags) != 0)
      throw BadFormat("unrecognized critical flags in COPY file header");
    if (!Has(rest, sizeof(uint32_t), "invalid COPY file header (missing length)")) return false;
    const auto extension_bytes = Receive<uint32_t>(rest);
    if (!Has(rest, extension_bytes, "invalid COPY file header (wrong length)")) return false;
    bytes = rest.substr(extension_bytes);
    has_header_ = true;
    return true;
  }

  // The data may also end where a row would begin, as pgx ends it.
  bool ReadCount(std::string_view& bytes) {
    if (column_) return true;
    if (!has_ended_) {
      if (bytes.empty() || !Has(bytes, sizeof(int16_t))) return false;
      const auto count = Receive<int16_t>(bytes);
      has_ended_ = count == kEndOfRows;
      if (!has_ended_ && count != std::ssize(columns_))
        throw BadFormat(fmt::format("row field count is {}, expected {}", count, columns_.size()));
    }
    if (has_ended_ && !bytes.empty()) throw BadFormat("received copy data after EOF marker");
    return !has_ended_;
  }

  // Goes on from where the last call ran out of bytes.
  bool ReadValues(std::string_view& bytes) {
    for (size_t index = column_.value_or(0); index < columns_.size(); ++index) {
      column_ = index;
      std::string_view rest = bytes;
      if (!Has(rest, sizeof(int32_t))) return false;
      const auto size = Receive<int32_t>(rest);
      if (size < kNullSize) throw BadFormat("invalid field size");
      if (size == kNullSize) {
        columns_[index].AppendNull();
      } else {
        if (!Has(rest, size)) return false;
        ParseBinary(rest.substr(0, size), columns_[index]);
        rest.remove_prefix(size);
      }
      bytes = rest;
    }
    column_.reset();
    return true;
  }

  bool has_header_ = false;
  bool has_ended_ = false;
  std::optional<size_t> column_;  // Set within a row.
  uint64_t next_row_ = 1;
  uint64_t first_of_batch_ = 1;
};

}  // namespace

std::unique_ptr<CopyDecoder> NewBinaryDecoder(CopyFormat format, std::string name) {
  return std::make_unique<BinaryDecoder>(std::move(format), std::move(name));
}

}  // namespace freshet
