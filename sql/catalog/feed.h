// How a source or a table gets its rows from outside, or where a sink sends its own. The numbers of
// these enums are stored: add, never renumber.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sql/plan/relation_id.h"

namespace freshet {

enum class FeedKind : uint8_t {
  kNone = 0,
  kMessages = 1,  // A source or a table that reads a topic or files.
  kDatabase = 2,  // A source that stands for a captured database. It has no columns.
  kCaptured = 3,  // A table that copies one of such a database's.

  // Sinks, but for a blackhole.
  kMessageSink = 4,  // With FORMAT and ENCODE.
  kRowSink = 5,      // Without.
  kTableSink = 6,    // INTO a table.
};

enum class SinkMode : uint8_t {
  kAppend = 0,     // Of a changing query, only the rows that each version adds.
  kUpsert = 1,     // By a key that is unique.
  kChangelog = 2,  // Every change, as a row that says which.
};

enum class MessageFormat : uint8_t { kPlain = 0, kUpsert = 1, kDebezium = 2 };

enum class MessageEncoding : uint8_t {
  kJson = 0,
  kCsv = 1,
  kText = 2,
  kBytes = 3,
  kAvro = 4,
  kProtobuf = 5,
};

enum class MessagePart : uint8_t {
  kKey = 0,
  kTimestamp = 1,
  kPartition = 2,
  kOffset = 3,
  kHeader = 4,   // The last with a given name.
  kHeaders = 5,  // All of them.
  kTopic = 6,
  kHeaderMap = 7,     // All of them, by name.
  kDeleted = 8,       // Whether a row of a source of changes takes one back.
  kChangeSource = 9,  // The member of a change event that `header` names, as in "source.ts_ms".
  kWindowStart = 10,  // Of the window that ends the key, in milliseconds.
  kWindowEnd = 11,
};

// A column that INCLUDE fills.
struct Inclusion {
  MessagePart part = MessagePart::kKey;
  std::string header;
  bool is_written = false;  // A job that inserts into its table sets that part of each message.
};

// A relation's options include those of ENCODE (...) and KEY ENCODE (...), after these prefixes.
inline constexpr std::string_view kEncodePrefix = "encode.";
inline constexpr std::string_view kKeyEncodePrefix = "key.encode.";

struct Feed {
  bool is_sink() const { return kind >= FeedKind::kMessageSink; }

  FeedKind kind = FeedKind::kNone;

  // Of kMessages and kMessageSink.
  MessageFormat format = MessageFormat::kPlain;
  MessageEncoding encoding = MessageEncoding::kJson;
  std::optional<MessageEncoding> key_encoding;

  // Of kCaptured.
  RelationId source{};         // Or the table of kTableSink.
  std::string upstream_table;  // As written.

  uint32_t generation = 0;  // Of kDatabase: how often RESNAPSHOT has started it anew.

  // What the connector found or made upstream, such as the name of a slot. Only it reads these.
  std::map<std::string, std::string> found;

  // Of a sink.
  SinkMode mode = SinkMode::kAppend;
  std::vector<uint32_t> key;  // Its columns, or none. In kAppend, rows may share a key.
  bool sends_snapshot = true;

  // The job of INSERT statements that a sink, or a source which only that job reads, belongs to.
  std::string job_id;
  std::string job_name;
};

}  // namespace freshet
