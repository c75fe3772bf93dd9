// The definition of a table, source, view, sink or index. Types, schemas, sequences, secrets,
// connections, roles and databases have one too, so that all of them are named, stored, depended on
// and dropped in one way.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/ast/dialect.h"
#include "sql/ast/referential_action.h"
#include "sql/catalog/feed.h"
#include "sql/catalog/grants.h"
#include "sql/plan/plan.h"

namespace freshet {

// The numbers are stored: add, never renumber.
enum class RelationKind : uint8_t {
  kTable = 0,
  kSource = 1,
  kView = 2,
  kMaterializedView = 3,
  kSink = 4,
  kSystem = 5,
  kIndex = 6,
  kType = 7,
  kSchema = 8,
  kSequence = 9,
  kRole = 10,
  kDatabase = 11,
  kSecret = 12,
  kConnection = 13,
};

// The superuser and the database that the first start creates. Their ids are PostgreSQL's OIDs.
inline constexpr RelationId kFirstRole{10};
inline constexpr RelationId kFirstDatabase{5};

// Stands for the database of what belongs to none: roles, databases and system relations.
inline constexpr RelationId kEveryDatabase{0};

// The numbers are stored: add, never renumber.
enum class SequenceKind : uint8_t { kSerial = 0, kIdentityByDefault = 1, kIdentityAlways = 2 };

// Numbers the rows of a serial or identity column, which has no `default_value`.
struct Sequence {
  RelationId id{};  // Of a relation of kind kSequence, which has the name and the options.
  SequenceKind kind = SequenceKind::kSerial;

  // Only in format 1, where a sequence was no relation. Recovery makes one of them.
  std::string name;
  int64_t start = 1;
  int64_t increment = 1;
};

// Where a sequence stands.
struct SequencePosition {
  int64_t value = 1;
  bool is_called = false;  // Whether `value` was given, or is the next.

  bool operator==(const SequencePosition&) const = default;
};

struct SequenceDefinition {
  TypeId type = TypeId::kInt64;
  int64_t start = 1;
  int64_t increment = 1;
  int64_t min = 1;
  int64_t max = INT64_MAX;
  int64_t cache = 1;
  bool cycles = false;

  // OWNED BY: it is dropped with this column. No table has the id 0.
  RelationId table{};
  uint32_t column = 0;

  // Names the position that the coordinator keeps, which begins as `origin`. RESTART takes a new
  // counter, so that a rollback finds the old one as it was.
  RelationId counter{};
  SequencePosition origin;
};

struct ColumnDefinition {
  std::string name;
  Type type;
  bool not_null = false;
  std::optional<Expr> default_value;

  // The bigint row id that is the key of a table without a primary key, or a column that was
  // dropped, which keeps its place in the stored rows.
  bool hidden = false;

  std::optional<Sequence> sequence;
  std::optional<Expr> generated;  // Over the table's columns.

  std::string comment;  // Empty for none.

  uint32_t default_oid = 0;  // Of its default or generation expression (part_oids.h).

  std::optional<Inclusion> included;
};

struct CheckConstraint {
  std::string name;
  Expr condition;  // Over the table's columns. Only false breaks it.
  uint32_t oid = 0;
  bool validated = true;  // False after NOT VALID: older rows may break it.
};

// Kept by the table that refers, which does not list `parent` in `depends_on`: keys may form
// cycles.
struct ForeignKey {
  RelationId id{};  // Its OID, which nothing else has.
  std::string name;
  std::vector<uint32_t> columns;

  RelationId parent{};
  std::vector<uint32_t> parent_columns;  // One for each of `columns`.
  RelationId parent_key{};  // The unique index on them, or `parent` for its primary key.

  bool match_full = false;
  ReferentialAction on_update = ReferentialAction::kNoAction;
  ReferentialAction on_delete = ReferentialAction::kNoAction;
  std::vector<uint32_t> cleared;  // As in ON DELETE SET NULL (a, b). None for all of `columns`.
  Deferral deferral = Deferral::kNotDeferrable;
  bool validated = true;  // False after NOT VALID: older rows may break it.
};

// An index is kept by a job, as a projection of its parent that is stored by other keys.
struct IndexDefinition {
  RelationId parent{};

  // Over the parent's columns, one for each of the index's: first those that were declared, then
  // the parent's key, or all of its columns if it has none, then any that only tell keys apart.
  std::vector<Expr> columns;
  uint32_t declared = 0;
  std::optional<Expr> predicate;  // Of a partial index.

  bool unique = false;
  bool nulls_distinct = true;
  bool is_constraint = false;  // Made by UNIQUE, so DROP INDEX cannot remove it.

  // For each declared column, or for none. Empty stands for the type's default. They change no
  // order, since text has only the C collation.
  std::vector<std::string> operator_classes;
};

// A place where the text of a view names a relation, so that the text can follow a rename.
struct Mention {
  // The numbers are stored: add, never renumber.
  enum class Place : uint8_t { kBare = 0, kBeforeAlias = 1, kAfterTableKeyword = 2 };

  uint32_t begin = 0;  // Bytes of the text.
  uint32_t end = 0;
  Place place = Place::kBare;
  RelationId relation{};
  std::string name;                  // The relation's, when the view was made.
  std::vector<std::string> columns;  // Likewise; empty for one that was hidden.
};

// The next offset to read, by partition. A partition that is not listed is read from its start.
using Offsets = std::map<int32_t, int64_t>;

// What PostgreSQL's catalogs list as objects of their own. Each is 0 if there is no such part.
struct PartOids {
  uint32_t row_type = 0;
  uint32_t array_type = 0;  // Of the row type.
  uint32_t key_index = 0;
  uint32_t constraint = 0;       // A table's primary key, or the UNIQUE that made an index.
  uint32_t rule = 0;             // The query of a view.
  uint32_t type_class = 0;       // The pg_class row that holds the fields of a composite type.
  std::vector<uint32_t> labels;  // Of an enum.
};

// The column of a relation that a query's output merely repeats. Both are 0 for any other output.
struct ColumnOrigin {
  RelationId relation{};
  int16_t number = 0;  // As in pg_attribute.
};

// What each commit of its session does to a temporary table.
enum class OnCommit : uint8_t { kPreserveRows, kDeleteRows, kDrop };

struct Watermark {
  uint32_t column = 0;
  Expr value;                   // Over the relation's columns, and of that one's type.
  int64_t idle_timeout_ms = 0;  // 0 for none, here and below.
  int64_t max_ahead_ms = 0;
  bool follows_clock = false;
};

// When the rows of a view or a sink appear. The numbers are stored: add, never renumber.
enum class Emission : uint8_t {
  kAsItGoes = 0,
  kOnClose = 1,  // Every row once, when it is final.

  // Windows that are keyed by both bounds, and whatever else works by time, give their rows once.
  // The other operators update as they go.
  kTimeOperatorsOnClose = 2,
};

struct Timeline;  // In sql/plan/timeline.h.

struct Timing {
  std::optional<Watermark> watermark;  // Of a source or a table.
  int64_t retention_ms = 0;            // Of an append-only table or view. 0 for none.

  // Of a materialized view or a sink.
  Emission emission = Emission::kAsItGoes;
  int64_t state_ttl_ms = 0;
  std::shared_ptr<const Timeline> timeline;  // Null if nothing in its plan depends on time.
};

struct Relation {
  RelationId id{};
  RelationKind kind = RelationKind::kTable;
  std::string schema = "public";  // Empty for a schema.
  std::string name;
  std::vector<ColumnDefinition> columns;
  Layout layout;  // Unused by views and sinks. A table is kKeyed, by its primary key or row id.

  std::string sql;           // The defining query of a view or sink, as written.
  std::optional<Plan> plan;  // As bound for a view; as optimized for a materialized view or sink.
  std::vector<RelationId> depends_on;  // What the definition names.

  std::map<std::string, std::string>
      options;    // The WITH clause, but for `sealed` and `references`.
  Offsets start;  // Where a source begins, resolved when it was created.

  std::string key_name;                 // Of a table's primary key.
  std::vector<CheckConstraint> checks;  // In order of name, which is the order of checking.
  IndexDefinition index;                // Of an index.
  Type type;                            // What CREATE TYPE declared.

  RelationId database = kFirstDatabase;
  RelationId owner = kFirstRole;

  std::string comment;  // Empty for none.

  bool temporary = false;  // It goes with its session.

  std::map<std::string, std::string> constraint_comments;  // By the constraint's name.
  std::string key_index_comment;  // On the index that stands for the primary key.
  std::vector<Mention> mentions;  // Of `sql`, in its order.

  PartOids oids;

  std::optional<std::vector<Grant>> grants;  // None while they are the initial ones (privileges.h).
  RoleDefinition role;                       // Of a role.
  DatabaseDefinition database_options;       // Of a database.
  std::vector<StoredSetting> settings;       // Of a role or a database.

  OnCommit on_commit = OnCommit::kPreserveRows;  // Not stored.
  std::vector<ForeignKey> foreign_keys;          // In order of creation.
  SequenceDefinition sequence;                   // Of a sequence.

  // These are shown and change nothing. Each parameter is as in "fillfactor=100".
  std::vector<std::string> storage_parameters;
  bool unlogged = false;

  // An id drawn when a view was last redefined, which then orders it in place of its own.
  RelationId redefined{};

  Feed feed;
  std::map<std::string, std::string> sealed;     // Options whose values are secret, encrypted.
  std::map<std::string, RelationId> references;  // Options that name a secret or a connection.

  int64_t retain_history_ms = 0;  // Of a table or a materialized view.

  Timing timing;
  SqlDialect dialect = SqlDialect::kPostgres;  // Of the statement that defined it.
};
using RelationPtr = std::shared_ptr<const Relation>;

// Reads every column, hidden ones too, of a relation that has a layout: not a view or a sink.
Plan MakeScan(const Relation& relation);

bool HasPrimaryKey(const Relation& relation);  // False for all but tables.

// The stored form. Reading throws XX001 if the bytes are damaged or of an unknown format.
std::string SerializeRelation(const Relation& relation);
Relation DeserializeRelation(std::string_view bytes);

std::string_view KindName(RelationKind kind);  // "materialized view"

}  // namespace freshet
