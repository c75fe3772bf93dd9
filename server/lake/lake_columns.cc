#include "server/lake/lake_columns.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "wire/delta/schema.h"

namespace freshet {
namespace {

constexpr const char* kOperationColumn = "_op";
constexpr const char* kVersionColumn = "_version";

std::string_view OperationAt(const SinkBatch& batch, std::span<const std::string> misfits,
                             size_t row) {
  const RowChange change = batch.changes[row];
  if (change == RowChange::kBefore) return misfits[row + 1].empty() ? "update_before" : "delete";
  if (change == RowChange::kAfter) return misfits[row - 1].empty() ? "update_after" : "insert";
  return change == RowChange::kInsert ? "insert" : "delete";
}

}  // namespace

LakeColumns::LakeColumns(const Relation& sink)
    : is_changelog_(sink.feed.mode == SinkMode::kChangelog), types_(sink.layout.types) {
  for (const ColumnDefinition& column : sink.columns) names_.push_back(column.name);
  if (!is_changelog_) return;
  names_.insert(names_.end(), {kOperationColumn, kVersionColumn});
  types_.insert(types_.end(), {Type(TypeId::kText), Type(TypeId::kInt64)});
}

std::vector<parquet::Field> LakeColumns::ForNewTable() const {
  std::vector<parquet::Field> fields;
  fields.reserve(names_.size());
  for (size_t i = 0; i < names_.size(); ++i)
    fields.push_back(parquet::FieldFor(names_[i], types_[i]));
  return fields;
}

std::vector<parquet::Field> LakeColumns::Within(std::span<const parquet::Field> table) const {
  std::map<std::string, const parquet::Field*> unused;
  for (const parquet::Field& field : table) unused[absl::AsciiStrToLower(field.name)] = &field;
  std::vector<parquet::Field> fields;
  for (size_t i = 0; i < names_.size(); ++i) {
    const auto found = unused.extract(absl::AsciiStrToLower(names_[i]));
    const parquet::Field wanted = parquet::FieldFor(names_[i], types_[i]);
    if (!found) {
      throw SqlError(SqlState::kUndefinedColumn,
                     fmt::format("the Delta table has no column \"{}\"", names_[i]))
          .WithHint(fmt::format("Add it there, of type {}.", delta::TypeText(wanted)));
    }
    fields.push_back(*found.mapped());
    // The columns of a change log are never refused, so they must hold any value.
    const bool is_added = is_changelog_ && i + 2 >= names_.size();
    if (is_added ? fields[i].kind == wanted.kind : parquet::Takes(fields[i], types_[i])) continue;
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("column \"{}\" is of type {}, but in the Delta table it is {}",
                               names_[i], TypeName(types_[i]), delta::TypeText(fields[i])))
        .WithHint(fmt::format("Cast it, or make the table's column {}.", delta::TypeText(wanted)));
  }
  for (const auto& [name, field] : unused) {
    if (field->is_nullable) continue;
    throw SqlError(
        SqlState::kNotNullViolation,
        fmt::format("the sink lacks column \"{}\", which cannot be NULL in the Delta table",
                    field->name));
  }
  return fields;
}

std::vector<Column> LakeColumns::Of(const SinkBatch& batch,
                                    std::span<const std::string> misfits) const {
  std::vector<Column> columns = batch.rows.columns;
  if (!is_changelog_) return columns;
  const size_t rows = batch.rows.size();
  ColumnBuilder operations(TypeId::kText, rows);
  for (size_t row = 0; row < rows; ++row) operations.Append(OperationAt(batch, misfits, row));
  ColumnBuilder versions(TypeId::kInt64, rows);
  std::ranges::fill(versions.Extend<int64_t>(rows), static_cast<int64_t>(batch.version));
  columns.push_back(operations.Finish());
  columns.push_back(versions.Finish());
  return columns;
}

}  // namespace freshet
