// Tables as a captured PostgreSQL's catalogs describe them. Reading these locks no table.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "server/capture/postgres_source.h"

namespace freshet {

struct PostgresColumn {
  std::string name;
  int64_t number = 0;  // Never reused within a table.
  uint32_t type = 0;
  int32_t modifier = -1;
  std::string type_name;
  bool is_generated = false;  // The log leaves it out.
  bool is_key = false;        // Of the replica identity's index, or else of the primary key.
  bool is_readable = false;
  bool is_published = false;
  std::string version;  // Changes whenever the column is altered.
};

// The table itself, or one of its partitions at any depth.
struct PostgresPart {
  uint32_t oid = 0;
  std::string name;  // Quoted, with its schema.
  char kind = 'r';   // As in pg_class.
  char identity = 'd';
  bool is_logged = true;
  bool logs_key = false;   // An update or a delete names its row by the table's key.
  uint32_t file = 0;       // Changes when it is truncated or rewritten.
  std::string attachment;  // Changes when a partition is attached anew.
};

struct PostgresTable {
  const PostgresPart& self() const { return parts.front(); }
  bool is_partitioned() const { return self().kind == 'p'; }

  std::string plain_name;  // With its schema and without quotes, as the log has it.
  std::string owner;       // Quoted.
  bool is_owned = false;   // By this session's role, or by one whose rights it has.
  bool is_partition = false;
  bool is_schema_usable = false;
  bool hides_rows = false;  // By row security.
  std::string schema;       // Quoted.
  std::vector<PostgresColumn> columns;
  std::vector<PostgresPart> parts;  // Itself first.

  // Changes whenever the publication, or the table's place in it, does. Empty if it has none.
  std::string membership;
  bool has_row_filter = false;
  bool publishes_everything = false;  // All four kinds of change.
  bool publishes_by_root = false;

  // By the column's number, one for each label of the enums in it, which changes on renaming.
  std::multimap<int64_t, std::string> labels;
};

// `written` is taken letter for letter, or else as in SQL. Throws if there is no such table.
uint32_t FindPostgresTable(pg::Client& client, const PostgresSource& source,
                           const std::string& written);

// Leaves out those that do not exist.
std::map<uint32_t, PostgresTable> ReadPostgresTables(pg::Client& client,
                                                     const PostgresSource& source,
                                                     std::span<const uint32_t> oids);

// A domain is its base type. What Freshet does not have, enums included, is text.
Type TypeForPostgres(pg::Client& client, uint32_t type, int32_t modifier);

}  // namespace freshet
