// ksqlDB's streams, tables and queries, as relations.
//
// A stream is a source over its topic. A table is such a source, which no listing shows, and a
// materialized view of each key's last record. A persistent query is a sink that reads sources and
// writes its target's topic. All of them have the dialect kKsql, and keep the rest in `feed.found`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/catalog/catalog.h"

namespace freshet {

// The numbers of these enums are stored: add, never renumber.
enum class TopicEncoding : uint8_t {
  kNone = 0,
  kKafka = 1,
  kJson = 2,
  kDelimited = 3,
  kAvro = 4,
  kProtobuf = 5,
  kProtobufBare = 6,
  kJsonSchema = 7,
};
enum class KeyWindow : uint8_t { kNone = 0, kTumbling = 1, kHopping = 2, kSession = 3 };

std::string_view TopicEncodingName(TopicEncoding encoding);  // "JSON_SR"
std::string_view KeyWindowName(KeyWindow window);            // "TUMBLING", or empty.

// Of a topic's keys or of its values.
struct TopicFormat {
  bool operator==(const TopicFormat&) const = default;

  TopicEncoding encoding = TopicEncoding::kNone;
  char delimiter = ',';
  bool is_wrapped = true;  // False if its one column is written bare.
  std::optional<int32_t> schema_id;
  std::string schema_name;
};

struct KsqlWindowing {
  bool operator==(const KsqlWindowing&) const = default;

  KeyWindow kind = KeyWindow::kNone;
  int64_t size_ms = 0;       // Of a fixed window.
  int64_t retention_ms = 0;  // For how long a table shows a window. 0 for ever.
};

struct KsqlTopic {
  bool operator==(const KsqlTopic&) const = default;

  std::string name;
  int32_t partitions = 1;
  int32_t replicas = 1;
  std::optional<int64_t> retention_ms;
  TopicFormat key;
  TopicFormat value;
  KsqlWindowing window;
  std::string timestamp_column;  // Empty for the record's own time.
  std::string timestamp_format;
};

struct KsqlColumn {
  enum class Role : uint8_t { kValue, kKey, kHeaders, kHeader };

  bool is_key() const { return role == Role::kKey; }
  bool operator==(const KsqlColumn&) const = default;

  std::string name;
  Type type;
  Role role = Role::kValue;
  std::string header;
};

// A stream or a table. Every name is as ksqlDB spells it.
struct KsqlDefinition {
  std::string name;
  bool is_table = false;
  bool is_read_only = false;  // CREATE SOURCE ...
  bool is_derived = false;    // CREATE ... AS
  std::vector<KsqlColumn> columns;
  KsqlTopic topic;
  std::string statement;
};

// The columns of its relations are first these hidden ones, and then those of its definition, with
// the window's bounds after the last key column. A source has all the hidden ones, a sink the first
// three and a table's view the first. Each column's `included` says where a record has it: a value
// column has none, and kRowTime and kPaceTime are generated.
namespace record_column {
inline constexpr uint32_t kTime = 0;       // bigint, in milliseconds; in a view it is ROWTIME
inline constexpr uint32_t kNullValue = 1;  // boolean, never NULL
inline constexpr uint32_t kHeaders = 2;    // KsqlHeadersType, or NULL for none
inline constexpr uint32_t kPartition = 3;  // integer
inline constexpr uint32_t kOffset = 4;     // bigint
inline constexpr uint32_t kRowTime = 5;    // bigint, which is never NULL or negative
inline constexpr uint32_t kPaceTime = 6;   // That as a timestamp, which is the source's watermark.

inline constexpr uint32_t kInView = 1;
inline constexpr uint32_t kInSink = 3;
inline constexpr uint32_t kInSource = 7;
}  // namespace record_column

Type KsqlHeadersType();  // ARRAY<STRUCT<KEY STRING, VALUE BYTES>>

// Sets the dialect, the columns, their `layout.types` and what DefinitionOf reads, by the
// relation's kind. Generated columns are left without their expressions.
void StoreDefinition(const KsqlDefinition& definition, Relation& relation);
KsqlDefinition DefinitionOf(const Relation& relation);  // That of a sink is its target's.

// Where a relation has each column of its definition, and the window's start. The end follows that.
struct KsqlPlaces {
  std::vector<uint32_t> columns;
  std::optional<uint32_t> window_start;
};
KsqlPlaces PlacesOf(const KsqlDefinition& definition, uint32_t hidden_columns);

struct KsqlObject : KsqlDefinition {
  RelationPtr relation;  // What the other dialects see: a source, or a table's view.
  RelationPtr records;   // The source.
};

// These look along the search path.
std::optional<KsqlObject> FindKsqlObject(std::string_view name, const Catalog& catalog);
std::vector<KsqlObject> ListKsqlObjects(const Catalog& catalog);  // By name.

// A name as PostgreSQL's dialect has it, unless that is taken, and the reverse.
std::string PostgresNameOf(std::string_view ksql_name);
std::string KsqlNameOf(std::string_view postgres_name);

// A job reads each source from its oldest record, but for those that it was told to start at the
// end of.
void StartAtEndOf(RelationId source, Relation& job);
bool StartsAtEndOf(RelationId source, const Relation& job);

}  // namespace freshet
