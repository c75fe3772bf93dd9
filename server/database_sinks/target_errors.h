// What every kind of database says of a table that does not suit its sink, and of a row's key.
#pragma once

#include <string>
#include <string_view>

#include "server/database_sinks/table_settings.h"
#include "server/database_sinks/target_table.h"

namespace freshet {

// `problem` follows the table's name. `statement` is what to run at the target.
SqlError UnsuitableTable(const TableSettings& settings, SqlState state, std::string_view problem,
                         std::string_view statement);

SqlError MissingTable(const TableSettings& settings, std::string_view statement);
SqlError MissingColumn(const TableSettings& settings, const SinkColumn& column,
                       std::string_view statement);
SqlError UnsuitableColumn(const TableSettings& settings, const SinkColumn& column,
                          std::string_view statement);
SqlError UnfilledColumn(const TableSettings& settings, std::string_view name);
SqlError GeneratedColumn(const TableSettings& settings, std::string_view name);
SqlError MissingUniqueKey(const TableSettings& settings, std::string_view statement);
SqlError UnusablePositions(const SqlError& cause, std::string_view statement);

// Either would make one row of two keys.
RowFault ChangedKeyFault();
RowFault CollidingKeyFault();

}  // namespace freshet
