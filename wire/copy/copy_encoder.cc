#include "wire/copy/copy_encoder.h"

#include <fmt/core.h>

#include <cstdint>
#include <utility>

#include "sql/types/binary_format.h"
#include "sql/types/binary_numbers.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

constexpr std::string_view kControls = "\b\f\n\r\t\v";
constexpr std::string_view kLettersOfControls = "bfnrtv";

void CheckRowSize(size_t bytes) {
  if (bytes <= kMaxCopyRowBytes) return;
  throw SqlError(SqlState::kProgramLimitExceeded,
                 fmt::format("cannot send a row of more than {} bytes", kMaxCopyRowBytes));
}

}  // namespace

CopyEncoder::CopyEncoder(CopyFormat format)
    : format_(std::move(format)), needs_signature_(format_.is_binary()) {
  std::string special =
      format_.is_csv() ? std::string{'\n', '\r', format_.quote} : std::string(kControls) + '\\';
  special += format_.delimiter;
  for (const char byte : special) is_special_[static_cast<uint8_t>(byte)] = true;
  if (!format_.encoding.empty())
    transcoder_.emplace(format_.encoding, Transcoder::Direction::kFromUtf8);
}

std::string_view CopyEncoder::Header() {
  if (format_.header == CopyFormat::Header::kNone) return {};
  StartMessage();
  for (const CopyColumn& column : format_.columns) {
    if (&column != format_.columns.data()) message_ += format_.delimiter;
    const size_t start = message_.size();
    message_ += column.name;
    Protect(start, /*force_quote=*/false);
  }
  return FinishLine();
}

std::string_view CopyEncoder::Row(std::span<const Column> columns, size_t row) {
  StartMessage();
  if (format_.is_binary()) {
    AppendBinaryRow(columns, row);
    return message_;
  }
  for (size_t index = 0; index < columns.size(); ++index) {
    if (index > 0) message_ += format_.delimiter;
    if (columns[index].IsNull(row)) {
      message_ += format_.null;
      continue;
    }
    const size_t start = message_.size();
    AppendText(columns[index], row, message_);
    Protect(start, format_.columns[index].force_quote);
    CheckRowSize(message_.size());
  }
  return FinishLine();
}

std::string_view CopyEncoder::Trailer() {
  StartMessage();
  if (format_.is_binary()) SendNumber<int16_t>(-1, message_);
  return message_;
}

void CopyEncoder::StartMessage() {
  message_.clear();
  if (!std::exchange(needs_signature_, false)) return;
  message_ += kBinaryCopySignature;
  SendNumber<int32_t>(0, message_);  // No flags,
  SendNumber<int32_t>(0, message_);  // and no extension.
}

void CopyEncoder::AppendBinaryRow(std::span<const Column> columns, size_t row) {
  SendNumber(static_cast<int16_t>(columns.size()), message_);
  for (const Column& column : columns) {
    if (column.IsNull(row)) {
      SendNumber<int32_t>(-1, message_);
      continue;
    }
    scratch_.clear();
    AppendBinary(column, row, scratch_);
    CheckRowSize(message_.size() + scratch_.size());
    SendNumber(static_cast<int32_t>(scratch_.size()), message_);
    message_ += scratch_;
  }
}

// Few values need quotes or escapes, so each is written in place and only then looked at.
void CopyEncoder::Protect(size_t start, bool force_quote) {
  const std::string_view text = std::string_view(message_).substr(start);
  bool is_plain = !force_quote;
  for (const char byte : text) is_plain &= !is_special_[static_cast<uint8_t>(byte)];
  if (format_.is_csv() && (text == format_.null || (format_.columns.size() == 1 && text == "\\.")))
    is_plain = false;
  if (is_plain) return;

  scratch_ = text;
  message_.resize(start);
  if (format_.is_csv()) {
    AppendQuoted(scratch_);
  } else {
    AppendEscaped(scratch_);
  }
}

void CopyEncoder::AppendQuoted(std::string_view text) {
  message_ += format_.quote;
  for (const char byte : text) {
    if (byte == format_.quote || byte == format_.escape) message_ += format_.escape;
    message_ += byte;
  }
  message_ += format_.quote;
}

void CopyEncoder::AppendEscaped(std::string_view text) {
  for (char byte : text) {
    if (is_special_[static_cast<uint8_t>(byte)]) {
      message_ += '\\';
      const size_t control = kControls.find(byte);
      if (control != std::string_view::npos) byte = kLettersOfControls[control];
    }
    message_ += byte;
  }
}

std::string_view CopyEncoder::FinishLine() {
  message_ += '\n';
  if (!transcoder_) return message_;
  scratch_.clear();
  transcoder_->Convert(message_, scratch_);
  if (transcoder_->failed()) throw transcoder_->Failure();
  return scratch_;
}

}  // namespace freshet
