// Decides whether an upstream table can be copied, and which of its columns fills each of ours.
#pragma once

#include <vector>

#include "server/connectors/source.h"
#include "server/mysql/source_settings.h"
#include "wire/mysql/column_writer.h"

namespace freshet::mysql {

struct MappedColumn {
  uint32_t ours = 0;
  uint32_t theirs = 0;
  bool is_key = false;
  ColumnWriter writer;
};

// A column that cannot be read is described as text, and refused only if it is mapped.
UpstreamShape ShapeOf(const TableName& name, const TableDefinition& upstream);

// Throws, with the remedy, unless `table` can equal `upstream` in the columns that it has.
std::vector<MappedColumn> MapColumns(const Relation& table, const TableDefinition& upstream,
                                     const SourceSettings& settings);

// What halts a table when `cause` was thrown by a column's writer.
SqlError ValueDoesNotFit(const Relation& table, const MappedColumn& column, const SqlError& cause);

}  // namespace freshet::mysql
