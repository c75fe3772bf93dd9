// Encodes the messages that a server sends, one after another into one buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "sql/types/column.h"
#include "sql/types/sql_error.h"
#include "wire/postgres/formats.h"
#include "wire/postgres/frontend_messages.h"

namespace freshet::pg {

// In the order of client_min_messages. The last two end a statement and a connection.
enum class Severity : uint8_t { kNotice, kWarning, kError, kFatal };

enum class TransactionStatus : char { kIdle = 'I', kInBlock = 'T', kFailed = 'E' };

struct Field {
  std::string name;
  Type type;

  // Of the column that it merely repeats, or 0.
  uint32_t table_oid = 0;
  int16_t column_number = 0;

  // A result keeps its shape when its table is dropped and created again.
  bool operator==(const Field& other) const { return name == other.name && type == other.type; }
};

class BackendWriter {
 public:
  std::string_view bytes() const { return out_; }
  void Clear();
  void ReleaseMemory() { out_.shrink_to_fit(); }

  void AcceptEncryption() { out_ += 'S'; }
  void RefuseEncryption() { out_ += 'N'; }
  void NegotiateProtocolVersion(std::span<const std::string> unknown_options);
  void AuthenticationOk();
  void AuthenticationSasl(std::span<const std::string_view> mechanisms);
  void AuthenticationSaslContinue(std::string_view data);
  void AuthenticationSaslFinal(std::string_view data);
  void ParameterStatus(std::string_view name, std::string_view value);
  void BackendKeyData(BackendKey key);
  void ReadyForQuery(TransactionStatus status);

  void ParseComplete() { Empty('1'); }
  void BindComplete() { Empty('2'); }
  void CloseComplete() { Empty('3'); }
  void NoData() { Empty('n'); }
  void PortalSuspended() { Empty('s'); }
  void EmptyQueryResponse() { Empty('I'); }

  void ParameterDescription(std::span<const Type> types);
  void RowDescription(std::span<const Field> fields, std::span<const Format> formats);
  void DataRow(std::span<const Column> columns, size_t row, std::span<const Format> formats);
  void CommandComplete(std::string_view tag);

  void CopyInResponse(Format format, size_t columns) { CopyResponse('G', format, columns); }
  void CopyOutResponse(Format format, size_t columns) { CopyResponse('H', format, columns); }
  void CopyData(std::string_view bytes);
  void CopyDone() { Empty('c'); }

  // An ErrorResponse or a NoticeResponse. `sql` is the text that the error's position counts in.
  void Report(Severity severity, const SqlError& error, std::string_view sql = {});

 private:
  class Message;

  void Empty(char type);
  void CopyResponse(char type, Format format, size_t columns);
  void Int16(int16_t value);
  void Int32(int32_t value);
  void String(std::string_view text);
  void ReportField(char code, std::string_view text);
  void SetLength(size_t at, size_t length);

  std::string out_;
};

}  // namespace freshet::pg
