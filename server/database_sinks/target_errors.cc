#include "server/database_sinks/target_errors.h"

#include <fmt/core.h>

namespace freshet {
namespace {

SqlError AboutTargetTable(const TableSettings& settings, SqlState state, std::string_view problem) {
  return {state,
          fmt::format("target table \"{}.{}\" {}", settings.schema, settings.table, problem)};
}

}  // namespace

SqlError UnsuitableTable(const TableSettings& settings, SqlState state, std::string_view problem,
                         std::string_view statement) {
  return AboutTargetTable(settings, state, problem)
      .WithHint(fmt::format("Run there: {};", statement));
}

SqlError MissingTable(const TableSettings& settings, std::string_view statement) {
  return UnsuitableTable(settings, SqlState::kUndefinedTable, "does not exist", statement);
}

SqlError MissingColumn(const TableSettings& settings, const SinkColumn& column,
                       std::string_view statement) {
  return UnsuitableTable(settings, SqlState::kUndefinedColumn,
                         fmt::format("has no column \"{}\"", column.name), statement);
}

SqlError UnsuitableColumn(const TableSettings& settings, const SinkColumn& column,
                          std::string_view statement) {
  return AboutTargetTable(
             settings, SqlState::kDatatypeMismatch,
             fmt::format("cannot hold {} of type {} in column \"{}\"",
                         column.is_key ? "keys" : "values", TypeName(column.type), column.name))
      .WithHint(fmt::format("Cast the column in the sink's query, or run there: {};", statement));
}

SqlError UnfilledColumn(const TableSettings& settings, std::string_view name) {
  return AboutTargetTable(settings, SqlState::kNotNullViolation,
                          fmt::format("needs a value for column \"{}\"", name))
      .WithHint("Add that column to the sink's query, or give it a default there.");
}

SqlError GeneratedColumn(const TableSettings& settings, std::string_view name) {
  return AboutTargetTable(settings, SqlState::kGeneratedAlways,
                          fmt::format("generates column \"{}\" itself", name))
      .WithHint("Leave that column out of the sink's query.");
}

SqlError MissingUniqueKey(const TableSettings& settings, std::string_view statement) {
  return UnsuitableTable(settings, SqlState::kInvalidColumnReference,
                         "has no unique key on just the columns of primary_key", statement);
}

SqlError UnusablePositions(const SqlError& cause, std::string_view statement) {
  return SqlError(cause.state(),
                  fmt::format("could not keep the sink's position in table \"{}\": {}",
                              kPositionsTable, cause.message()))
      .WithHint(fmt::format("Run there: {};", statement));
}

RowFault ChangedKeyFault() { return {"the target's column would not hold the key as it is"}; }

RowFault CollidingKeyFault() {
  return {"by a unique key and its collation, the target takes this row for one with another key",
          /*may_pass_later=*/true};
}

}  // namespace freshet
