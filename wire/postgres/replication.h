// The messages of logical replication: the stream's own, and within them those of version 1 of the
// pgoutput plugin. Views point into the message that was decoded.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace freshet::pg {

// A place in the write-ahead log.
using Lsn = int64_t;

Lsn ParseLsn(std::string_view text);  // As in "16/B374D848".
std::string LsnText(Lsn lsn);

struct Keepalive {
  Lsn sent;  // Every transaction that committed before this has been sent.
  bool wants_reply;
};

struct BeginMessage {
  Lsn commit;  // Where its commit record starts.
};

struct CommitMessage {
  Lsn end;                        // Of its commit record.
  std::chrono::microseconds age;  // When it was sent, by the server's clock.
};

struct LoggedColumn {
  std::string name;
  uint32_t type = 0;
  int32_t modifier = -1;
  bool is_identity = false;
};

// Comes before a table's first change, and again when the table may have been altered.
struct RelationMessage {
  uint32_t table = 0;
  std::string name;  // With its schema.
  bool has_full_identity = false;
  std::vector<LoggedColumn> columns;
};

struct LoggedValue {
  enum class Kind : char { kNull = 'n', kUnchanged = 'u', kText = 't' };

  Kind kind = Kind::kNull;
  std::string_view text;
};

struct RowMessage {
  enum class Kind : char { kInsert = 'I', kUpdate = 'U', kDelete = 'D' };

  Kind kind;
  uint32_t table;

  // The replica identity, with NULL for other columns. An update has none if that is unchanged.
  std::span<const LoggedValue> before;
  std::span<const LoggedValue> after;
};

struct TruncateMessage {
  std::vector<uint32_t> tables;
};

// The first stands for those that tell nothing about rows: a type's name and an origin.
using StreamMessage = std::variant<std::monostate, Keepalive, BeginMessage, CommitMessage,
                                   RelationMessage, RowMessage, TruncateMessage>;

class StreamDecoder {
 public:
  // A row's values last until the next call. Throws 08P01.
  StreamMessage Decode(std::string_view copy_data);

 private:
  RowMessage DecodeRow(RowMessage::Kind kind, std::string_view body);

  std::vector<LoggedValue> before_;
  std::vector<LoggedValue> after_;
};

// The server may discard its log before `durable`. 0 tells it nothing.
std::string StatusUpdate(Lsn received, Lsn durable, bool wants_reply);

}  // namespace freshet::pg
