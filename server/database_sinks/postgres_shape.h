// Checks a PostgreSQL table against the sink that is to write it.
#pragma once

#include <string>
#include <vector>

#include "server/database_sinks/table_settings.h"
#include "wire/postgres/client.h"

namespace freshet {

// The column that takes one of the sink's. Names are ready for a statement.
struct PostgresTargetColumn {
  std::string name;
  std::string declared_type;

  // Without domain or modifier. Those are left to the assignment, since a cast would cut a string.
  std::string bare_type;

  bool takes_json = false;  // In place of an array, a record or a map.
  bool is_string = false;
  bool is_integer = false;

  // Of a key that the column might change, as by rounding: a type that holds it before and after.
  std::string compared_as;

  bool may_ignore_spelling = false;  // Of a key, as citext does.
};

std::string PostgresTableName(const TableSettings& settings);

// One for each of the sink's columns. Throws with a remedy.
std::vector<PostgresTargetColumn> InspectPostgresTable(pg::Client& client,
                                                       const TableSettings& settings);

// Changes when the table's columns do.
std::string PostgresTableVersion(pg::Client& client, const TableSettings& settings);

}  // namespace freshet
