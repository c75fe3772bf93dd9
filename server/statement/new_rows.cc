#include "server/statement/new_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/statement/refused_row.h"
#include "server/statement/sequence_values.h"
#include "server/statement/statement_environment.h"
#include "sql/catalog/privileges.h"
#include "sql/dataflow/key_index.h"
#include "sql/expr/evaluate.h"
#include "sql/types/session_zone.h"
#include "sql/types/text_format.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

Column EvaluateOne(const Expr& expr, const Batch& rows, const StatementContext& context) {
  StatementEnvironment environment(context);
  return Evaluate({&expr, 1}, rows, environment.eval())[0];
}

template <typename Integer>
Column WithDrawnValues(const Column& given, std::span<const bool> wanted,
                       std::span<const int64_t> drawn) {
  ColumnBuilder builder(given.type(), given.size());
  auto next = drawn.begin();
  for (size_t row = 0; row < given.size(); ++row) {
    if (wanted[row]) {
      if (!std::in_range<Integer>(*next)) {
        throw SqlError(SqlState::kNumericValueOutOfRange,
                       fmt::format("{} out of range", TypeName(given.type())));
      }
      builder.Append(static_cast<Integer>(*next++));
    } else if (given.IsNull(row)) {
      builder.AppendNull();
    } else {
      builder.Append(given.values<Integer>()[row]);
    }
  }
  return builder.Finish();
}

// Replaces the values of the rows for which `flags` is true.
Column Draw(const Column& given, const Column& flags, const Sequence& sequence,
            const StatementContext& context) {
  const std::span<const bool> wanted = flags.values<bool>();
  const auto count = static_cast<size_t>(std::ranges::count(wanted, true));
  if (count == 0) return given;
  std::vector<int64_t> drawn(count);
  DrawForColumn(sequence, drawn, context);
  switch (given.type().id) {
    case TypeId::kInt16:
      return WithDrawnValues<int16_t>(given, wanted, drawn);
    case TypeId::kInt32:
      return WithDrawnValues<int32_t>(given, wanted, drawn);
    default:
      return WithDrawnValues<int64_t>(given, wanted, drawn);
  }
}

void Generate(const Relation& table, Batch& rows, const StatementContext& context) {
  const ZoneScope utc;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const ColumnDefinition& column = table.columns[index];
    if (column.generated)
      rows.columns[index] = EvaluateOne(*column.generated, rows, context).As(column.type);
  }
}

// The first constraint that the first bad row breaks, which is the one that PostgreSQL names.
struct Violation {
  size_t row;
  const ColumnDefinition* null_column = nullptr;
  const CheckConstraint* check = nullptr;
};

Violation FindViolation(const Relation& table, const Batch& rows, const StatementContext& context) {
  Violation first{rows.size()};
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = rows.columns[index];
    if (!table.columns[index].not_null || column.null_bits() == nullptr) continue;
    for (size_t row = 0; row < first.row; ++row) {
      if (column.IsNull(row)) first = {.row = row, .null_column = &table.columns[index]};
    }
  }
  for (const CheckConstraint& check : table.checks) {
    if (first.row == 0) break;
    // An earlier constraint may guard this one, which therefore does not see the row that broke it.
    const Column holds = first.row == rows.size()
                             ? EvaluateOne(check.condition, rows, context)
                             : EvaluateOne(check.condition, rows.Take(AllRows(first.row)), context);
    for (size_t row = 0; row < first.row; ++row) {
      if (!holds.IsNull(row) && !holds.values<bool>()[row]) first = {.row = row, .check = &check};
    }
  }
  return first;
}

void CheckNotTooFarAhead(const Relation& table, const Batch& rows, const Clock& clock) {
  const std::optional<Watermark>& watermark = table.timing.watermark;
  if (!watermark || watermark->max_ahead_ms == 0) return;
  const int64_t horizon = WallTime(clock).micros + watermark->max_ahead_ms * 1000;
  const std::span<const int64_t> times = rows.columns[watermark->column].values<int64_t>();
  const auto ahead = std::ranges::find_if(times, [=](int64_t time) { return time > horizon; });
  if (ahead == times.end()) return;
  throw RefusedRow(
      SqlError(SqlState::kCheckViolation,
               fmt::format(R"(column "{}" of relation "{}" is further ahead of the clock than )"
                           "watermark.max_ahead",
                           table.columns[watermark->column].name, table.name)),
      static_cast<size_t>(ahead - times.begin()));
}

// Empty for a role that may write the table but not read it.
std::string FailingRow(const Relation& table, const Batch& rows, size_t row,
                       const Catalog& catalog) {
  if (!HasPrivilege(catalog, catalog.viewpoint().role, table, privilege::kSelect)) return {};
  std::vector<Column> visible;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    if (!table.columns[index].hidden) visible.push_back(rows.columns[index]);
  }
  return fmt::format("Failing row contains {}.", DescribeRow(visible, row));
}

}  // namespace

Column NewRowIds(size_t count, const StatementContext& context) {
  ColumnBuilder builder(TypeId::kInt64, count);
  const std::span<int64_t> ids = builder.Extend<int64_t>(count);
  std::iota(ids.begin(), ids.end(), context.services.coordinator.NewRowIds(count));
  return builder.Finish();
}

Batch CompleteInserted(const Relation& table, const Batch& given, const StatementContext& context) {
  Batch rows{.weights = std::vector<int64_t>(given.size(), 1)};
  rows.columns.reserve(table.columns.size());
  auto next = given.columns.begin();
  for (const ColumnDefinition& column : table.columns) {
    if (!column.hidden) {
      rows.columns.push_back(next++->As(column.type));
    } else if (rows.columns.size() == table.layout.key.front()) {
      rows.columns.push_back(NewRowIds(given.size(), context));
    } else {
      rows.columns.push_back(Value::Null(column.type).Repeat(given.size()));
    }
  }
  for (size_t index = 0; index < table.columns.size(); ++index) {
    if (const std::optional<Sequence>& sequence = table.columns[index].sequence)
      rows.columns[index] = Draw(rows.columns[index], *next++, *sequence, context);
  }
  Generate(table, rows, context);
  return rows;
}

void CompleteUpdated(const Relation& table, std::span<const uint32_t> drawn, Batch& rows,
                     const StatementContext& context) {
  for (const uint32_t index : drawn) {
    if (const std::optional<Sequence>& sequence = table.columns[index].sequence) {
      const Column every_row = Value::Of(TypeId::kBool, true).Repeat(rows.size());
      rows.columns[index] = Draw(rows.columns[index], every_row, *sequence, context);
    }
  }
  Generate(table, rows, context);
}

void CheckNewRows(const Relation& table, const Batch& rows, const StatementContext& context) {
  CheckNotTooFarAhead(table, rows, context.services.clock);
  const auto [row, null_column, check] = FindViolation(table, rows, context);
  if (null_column != nullptr) {
    throw RefusedRow(
        SqlError(SqlState::kNotNullViolation,
                 fmt::format(R"(null value in column "{}" of relation "{}" violates not-null )"
                             "constraint",
                             null_column->name, table.name))
            .WithDetail(FailingRow(table, rows, row, *context.view.catalog))
            .About({table.schema, table.name, null_column->name}),
        row);
  }
  if (check != nullptr) {
    throw RefusedRow(
        SqlError(SqlState::kCheckViolation,
                 fmt::format(R"(new row for relation "{}" violates check constraint "{}")",
                             table.name, check->name))
            .WithDetail(FailingRow(table, rows, row, *context.view.catalog))
            .About({.schema = table.schema, .table = table.name, .constraint = check->name}),
        row);
  }
}

void CheckExistingRows(const Relation& table, const Batch& rows, const StatementContext& context) {
  const auto [row, null_column, check] = FindViolation(table, rows, context);
  if (null_column != nullptr) {
    throw SqlError(SqlState::kNotNullViolation,
                   fmt::format(R"(column "{}" of relation "{}" contains null values)",
                               null_column->name, table.name));
  }
  if (check != nullptr) {
    throw SqlError(SqlState::kCheckViolation,
                   fmt::format(R"(check constraint "{}" of relation "{}" is violated by some row)",
                               check->name, table.name));
  }
}

RelationPtr WithValidatedChecks(Relation table) {
  std::erase_if(table.checks, [](const CheckConstraint& check) { return !check.validated; });
  return std::make_shared<const Relation>(std::move(table));
}

}  // namespace freshet
