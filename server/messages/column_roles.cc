#include "server/messages/column_roles.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/expr/analyze.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

std::span<const uint32_t> PrimaryKeyColumns(const Relation& source) {
  const bool gives_changes =
      source.kind == RelationKind::kSource && source.feed.format != MessageFormat::kPlain;
  if (!HasPrimaryKey(source) && !gives_changes) return {};
  return source.layout.key;
}

// By column: whether it is among `columns`, or one of them is generated from it.
std::vector<bool> WithInputs(const Relation& source, std::span<const uint32_t> columns) {
  std::vector<bool> marked(source.columns.size());
  for (const uint32_t column : columns) {
    marked[column] = true;
    if (const std::optional<Expr>& expression = source.columns[column].generated) {
      for (const uint32_t input : ColumnsRead(*expression)) marked[input] = true;
    }
  }
  return marked;
}

void CheckDebeziumKey(const Relation& source) {
  for (const uint32_t column : PrimaryKeyColumns(source)) {
    const ColumnDefinition& definition = source.columns[column];
    if (!definition.included) continue;
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("column \"{}\" cannot be in the primary key with FORMAT DEBEZIUM",
                               definition.name))
        .WithHint("Use the columns of the upstream table's primary key.");
  }
}

bool DescribesChange(const ColumnDefinition& column) {
  return column.included && (column.included->part == MessagePart::kDeleted ||
                             column.included->part == MessagePart::kChangeSource);
}

// Of a column that is in both the key and the value, an upsert has the key's, and any other row the
// value's.
void AddMappedFields(const Relation& source, const RecordMapping& mapping,
                     const std::vector<bool>& needed, ColumnRoles& roles) {
  const bool prefers_key = mapping.value_omits_key || source.feed.format == MessageFormat::kUpsert;
  for (const uint32_t column : mapping.key_columns) {
    MessageField field = FieldOfColumn(source, column);
    field.name.erase(0, mapping.key_prefix.size());
    roles.key.Add(field, column, needed[column] && prefers_key);
  }
  for (uint32_t column = 0; column < source.columns.size(); ++column) {
    const ColumnDefinition& definition = source.columns[column];
    if (definition.hidden || definition.included || definition.generated) continue;
    const bool is_in_key = std::ranges::count(mapping.key_columns, column) > 0;
    if (is_in_key && mapping.value_omits_key) continue;
    roles.value.Add(FieldOfColumn(source, column), column,
                    needed[column] && !(is_in_key && prefers_key));
  }
}

}  // namespace

void FieldChoice::Add(const MessageField& field, uint32_t column, bool is_wanted) {
  if (is_wanted) {
    wanted.push_back(static_cast<uint32_t>(fields.size()));
    columns.push_back(column);
  }
  fields.push_back(field);
}

ColumnRoles::ColumnRoles(const Relation& source, std::span<const uint32_t> wanted,
                         const std::optional<RecordMapping>& mapping)
    : is_key(source.columns.size()) {
  for (const uint32_t column : PrimaryKeyColumns(source)) is_key[column] = true;
  const MessageFormat format = source.feed.format;
  if (format == MessageFormat::kDebezium) CheckDebeziumKey(source);
  const std::vector<bool> needed = WithInputs(source, wanted);
  if (source.dialect == SqlDialect::kKsql) {
    for (uint32_t column = 0; column < source.columns.size(); ++column) {
      if (!needed[column]) continue;
      (source.columns[column].generated ? generated : value.columns).push_back(column);
    }
    return;
  }
  if (mapping) AddMappedFields(source, *mapping, needed, *this);
  for (uint32_t column = 0; column < source.columns.size(); ++column) {
    const ColumnDefinition& definition = source.columns[column];
    if (DescribesChange(definition) && needed[column]) of_change.push_back(column);
    if (definition.hidden || DescribesChange(definition)) continue;
    const MessageField field = FieldOfColumn(source, column);
    if (definition.included || definition.generated) {
      if (needed[column]) (definition.included ? included : generated).push_back(column);
    } else if (mapping) {
      continue;
    } else if (format == MessageFormat::kUpsert && is_key[column]) {
      key.Add(field, column, /*is_wanted=*/true);
      // A CSV value repeats it, in its place.
      if (source.feed.encoding == MessageEncoding::kCsv)
        value.Add({field.name, field.type}, column, /*is_wanted=*/false);
    } else {
      value.Add(field, column, needed[column] || format == MessageFormat::kDebezium);
    }
  }
}

MessageField FieldOfColumn(const Relation& source, uint32_t column) {
  const ColumnDefinition& definition = source.columns[column];
  const bool is_key = std::ranges::count(PrimaryKeyColumns(source), column) > 0;
  return {definition.name, definition.type, definition.not_null || is_key};
}

}  // namespace freshet
