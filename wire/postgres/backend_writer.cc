#include "wire/postgres/backend_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sql/types/binary_format.h"
#include "sql/types/client_modifier.h"
#include "sql/types/text_format.h"
#include "wire/postgres/formats.h"

namespace freshet::pg {
namespace {

constexpr size_t kMaxRowBytes = size_t{1} << 30;  // As in PostgreSQL.
constexpr size_t kMaxKeptCapacity = size_t{256} << 10;

std::array<char, 4> BigEndian(uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

std::string_view SeverityName(Severity severity) {
  constexpr std::array<std::string_view, 4> kNames = {"NOTICE", "WARNING", "ERROR", "FATAL"};
  return kNames[static_cast<size_t>(severity)];
}

// Clients count characters, from 1.
size_t CharacterPosition(std::string_view sql, size_t byte_offset) {
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  return 1 + std::ranges::count_if(sql.substr(0, byte_offset), starts_character);
}

}  // namespace

// Frames what is written between its construction and End. If an exception comes between, it
// takes the fragment back, so that the stream stays readable for the error that follows.
class BackendWriter::Message {
 public:
  Message(BackendWriter& writer, char type) : writer_(writer), start_(writer.out_.size()) {
    const std::array<char, 1 + kLengthBytes> header = {type};
    writer_.out_.append(header.data(), header.size());
  }
  ~Message() {
    if (!ended_) writer_.out_.resize(start_);
  }

  size_t length() const { return writer_.out_.size() - start_ - 1; }

  void End() {
    writer_.SetLength(start_ + 1, length());
    ended_ = true;
  }

 private:
  BackendWriter& writer_;
  size_t start_;
  bool ended_ = false;
};

void BackendWriter::Clear() {
  out_.clear();
  if (out_.capacity() > kMaxKeptCapacity) out_.shrink_to_fit();
}

void BackendWriter::NegotiateProtocolVersion(std::span<const std::string> unknown_options) {
  constexpr int32_t kVersion3Dot0 = 3 << 16;
  Message message(*this, 'v');
  Int32(kVersion3Dot0);
  Int32(static_cast<int32_t>(unknown_options.size()));
  for (const std::string& option : unknown_options) String(option);
  message.End();
}

void BackendWriter::AuthenticationOk() {
  Message message(*this, 'R');
  Int32(0);
  message.End();
}

void BackendWriter::AuthenticationSasl(std::span<const std::string_view> mechanisms) {
  Message message(*this, 'R');
  Int32(10);
  for (const std::string_view mechanism : mechanisms) String(mechanism);
  String("");
  message.End();
}

void BackendWriter::AuthenticationSaslContinue(std::string_view data) {
  Message message(*this, 'R');
  Int32(11);
  out_ += data;
  message.End();
}

void BackendWriter::AuthenticationSaslFinal(std::string_view data) {
  Message message(*this, 'R');
  Int32(12);
  out_ += data;
  message.End();
}

void BackendWriter::ParameterStatus(std::string_view name, std::string_view value) {
  Message message(*this, 'S');
  String(name);
  String(value);
  message.End();
}

void BackendWriter::BackendKeyData(BackendKey key) {
  Message message(*this, 'K');
  Int32(key.process_id);
  Int32(key.secret);
  message.End();
}

void BackendWriter::ReadyForQuery(TransactionStatus status) {
  Message message(*this, 'Z');
  out_ += static_cast<char>(status);
  message.End();
}

void BackendWriter::ParameterDescription(std::span<const Type> types) {
  Message message(*this, 't');
  Int16(static_cast<int16_t>(types.size()));
  for (const Type type : types) Int32(static_cast<int32_t>(TypeOid(type)));
  message.End();
}

void BackendWriter::RowDescription(std::span<const Field> fields, std::span<const Format> formats) {
  Message message(*this, 'T');
  Int16(static_cast<int16_t>(fields.size()));
  for (size_t index = 0; index < fields.size(); ++index) {
    const Field& field = fields[index];
    String(field.name);
    Int32(static_cast<int32_t>(field.table_oid));
    Int16(field.column_number);
    Int32(static_cast<int32_t>(TypeOid(field.type)));
    Int16(TypeLength(field.type.id));
    Int32(ClientModifier(field.type));
    Int16(static_cast<int16_t>(FormatAt(formats, index)));
  }
  message.End();
}

void BackendWriter::DataRow(std::span<const Column> columns, size_t row,
                            std::span<const Format> formats) {
  Message message(*this, 'D');
  Int16(static_cast<int16_t>(columns.size()));
  for (size_t index = 0; index < columns.size(); ++index) {
    const size_t length_at = out_.size();
    Int32(-1);
    if (columns[index].IsNull(row)) continue;
    if (FormatAt(formats, index) == Format::kText) {
      AppendText(columns[index], row, out_);
    } else {
      AppendBinary(columns[index], row, out_);
    }
    if (message.length() > kMaxRowBytes) {
      throw SqlError(SqlState::kProgramLimitExceeded,
                     fmt::format("cannot send a row of more than {} bytes", kMaxRowBytes));
    }
    SetLength(length_at, out_.size() - length_at - kLengthBytes);
  }
  message.End();
}

void BackendWriter::CommandComplete(std::string_view tag) {
  Message message(*this, 'C');
  String(tag);
  message.End();
}

void BackendWriter::CopyData(std::string_view bytes) {
  Message message(*this, 'd');
  out_ += bytes;
  message.End();
}

void BackendWriter::CopyResponse(char type, Format format, size_t columns) {
  Message message(*this, type);
  out_ += static_cast<char>(format);
  Int16(static_cast<int16_t>(columns));
  for (size_t index = 0; index < columns; ++index) Int16(static_cast<int16_t>(format));
  message.End();
}

void BackendWriter::Report(Severity severity, const SqlError& error, std::string_view sql) {
  Message message(*this, severity >= Severity::kError ? 'E' : 'N');
  ReportField('S', SeverityName(severity));
  ReportField('V', SeverityName(severity));
  ReportField('C', SqlStateCode(error.state()));
  ReportField('M', error.message());
  if (!error.detail().empty()) ReportField('D', error.detail());
  if (!error.hint().empty()) ReportField('H', error.hint());
  if (const std::optional<size_t> offset = error.position(); offset && !sql.empty()) {
    ReportField('P', std::to_string(CharacterPosition(sql, *offset)));
  }
  if (!error.context().empty()) ReportField('W', error.context());
  if (const ErrorSubject* subject = error.subject()) {
    if (!subject->schema.empty()) ReportField('s', subject->schema);
    if (!subject->table.empty()) ReportField('t', subject->table);
    if (!subject->column.empty()) ReportField('c', subject->column);
    if (!subject->constraint.empty()) ReportField('n', subject->constraint);
  }
  out_ += '\0';
  message.End();
}

void BackendWriter::Empty(char type) { Message(*this, type).End(); }

void BackendWriter::Int16(int16_t value) {
  out_.append(BigEndian(static_cast<uint16_t>(value)).data() + 2, 2);
}

void BackendWriter::Int32(int32_t value) {
  out_.append(BigEndian(static_cast<uint32_t>(value)).data(), 4);
}

// A zero byte inside would end the string early and shift every later field.
void BackendWriter::String(std::string_view text) {
  out_ += text.substr(0, text.find('\0'));
  out_ += '\0';
}

void BackendWriter::ReportField(char code, std::string_view text) {
  out_ += code;
  String(text);
}

void BackendWriter::SetLength(size_t at, size_t length) {
  std::ranges::copy(BigEndian(static_cast<uint32_t>(length)), out_.data() + at);
}

}  // namespace freshet::pg
