// Works out what an ALTER TABLE that succeeded upstream did there.
#pragma once

#include <string>
#include <vector>

#include "wire/mysql/table_definition.h"

namespace freshet::mysql {

struct Alteration {
  TableDefinition table;

  // The names, from before it, of the columns that it dropped, renamed or may have given other
  // values. The binlog has no rows for any of that.
  std::vector<std::string> disturbed;
};

// `clauses` is what follows the table's name. Throws 0A000 if they may add or remove rows, change
// the key or the table's name, or are not understood.
Alteration Alter(const TableDefinition& before, TokenCursor clauses, Dialect dialect);

}  // namespace freshet::mysql
