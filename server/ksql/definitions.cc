#include "server/ksql/definitions.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "server/ksql/session_properties.h"
#include "server/ksql/topic_formats.h"
#include "server/statement/session_state.h"
#include "sql/binder/tree_limits.h"
#include "sql/expr/build.h"
#include "sql/expr/evaluate.h"
#include "sql/ksql/bind_expr.h"
#include "sql/ksql/query_columns.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

using ColumnRole = KsqlColumn::Role;

SqlError BadDefinition(std::string message) {
  return {SqlState::kInvalidTableDefinition, std::move(message)};
}

std::string SchemaText(std::span<const KsqlColumn> columns) {
  return absl::StrJoin(columns, ", ", [](std::string* out, const KsqlColumn& column) {
    *out += fmt::format("`{}` {}{}", column.name, KsqlTypeName(column.type),
                        column.is_key() ? " KEY" : "");
  });
}

ColumnRole DeclaredRole(const ast::KsqlColumn& column, bool is_table) {
  using Written = ast::KsqlColumn::Role;
  if (column.role == Written::kValue) return ColumnRole::kValue;
  if (column.role == Written::kHeaders) return ColumnRole::kHeaders;
  if (column.role == Written::kHeader) return ColumnRole::kHeader;
  if (is_table == (column.role == Written::kPrimaryKey)) return ColumnRole::kKey;
  throw BadDefinition(fmt::format("column \"{}\" must be marked {}", column.name.text,
                                  is_table ? "PRIMARY KEY in a table, not KEY"
                                           : "KEY in a stream, not PRIMARY KEY"))
      .WithDetail("A table has one row for each key, and a stream any number of records.");
}

void CheckHeaderColumn(const KsqlColumn& column, std::span<const KsqlColumn> earlier) {
  const bool has_all = column.role == ColumnRole::kHeaders;
  if (const Type wanted = has_all ? KsqlHeadersType() : TypeId::kBytea; column.type != wanted) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("header column \"{}\" must have type {}, not {}", column.name,
                               KsqlTypeName(wanted), KsqlTypeName(column.type)));
  }
  for (const KsqlColumn& other : earlier) {
    const bool overlaps =
        other.role == ColumnRole::kHeader && (has_all || other.header == column.header);
    if (overlaps || other.role == ColumnRole::kHeaders) {
      throw BadDefinition(
          fmt::format(R"(columns "{}" and "{}" hold the same header)", other.name, column.name));
    }
  }
}

void AppendColumn(KsqlColumn column, KsqlDefinition& definition) {
  std::vector<KsqlColumn>& columns = definition.columns;
  if (columns.size() == kMaxColumns) {
    throw SqlError(SqlState::kTooManyColumns,
                   fmt::format("{}s can have at most {} columns", NounOf(definition), kMaxColumns));
  }
  // SELECT * ... PARTITION BY ROWTIME gives such a key.
  const bool may_shadow = definition.is_derived && column.is_key();
  if (!may_shadow && IsPseudoColumnName(column.name)) {
    throw SqlError(SqlState::kReservedName,
                   fmt::format("\"{}\" is the name of a pseudo-column", column.name));
  }
  if (std::ranges::count(columns, column.name, &KsqlColumn::name) > 0) {
    throw SqlError(SqlState::kDuplicateColumn,
                   fmt::format("{} \"{}\" already has a column \"{}\"", NounOf(definition),
                               definition.name, column.name));
  }
  if (column.role == ColumnRole::kHeaders || column.role == ColumnRole::kHeader)
    CheckHeaderColumn(column, columns);
  columns.push_back(std::move(column));
}

void AppendWritten(std::span<const ast::KsqlColumn> written, const Catalog& catalog,
                   KsqlDefinition& definition) {
  for (const ast::KsqlColumn& column : written) {
    const Type type = ResolveKsqlType(column.type, catalog);
    try {
      AppendColumn(
          {column.name.text, type, DeclaredRole(column, definition.is_table), column.header},
          definition);
    } catch (SqlError& error) {
      throw std::move(error).At(column.name.position);
    }
  }
}

std::vector<KsqlColumn> RegisteredColumns(const KsqlDefinition& definition, RecordPart part,
                                          const StatementContext& context) {
  const TopicFormat& format = FormatOf(definition.topic, part);
  const bool is_key = part == RecordPart::kKey;
  if (CountColumns(definition, part) > 0) {
    if (!format.schema_id) return {};
    throw BadDefinition(fmt::format("cannot both list {} columns and give {}_SCHEMA_ID",
                                    is_key ? "key" : "value", is_key ? "KEY" : "VALUE"));
  }
  if (!UsesRegistry(format.encoding)) return {};
  std::vector<KsqlColumn> columns =
      InferTopicColumns(definition.topic, part, DefaultRegistry(context.services), context.cancel);
  if (!columns.empty() || (is_key && !definition.is_table && !format.schema_id)) return columns;
  throw SqlError(SqlState::kUndefinedObject,
                 fmt::format("the schema registry has no schema for the {}s of topic \"{}\"",
                             is_key ? "key" : "value", definition.topic.name))
      .WithHint("List the columns, or register a schema first.");
}

// Keys go before the columns that were written, and values after them.
void AddRegisteredColumns(KsqlDefinition& definition, const StatementContext& context) {
  std::vector<KsqlColumn> all = RegisteredColumns(definition, RecordPart::kKey, context);
  for (KsqlColumn& column : all) column.role = ColumnRole::kKey;
  const std::vector<KsqlColumn> values = RegisteredColumns(definition, RecordPart::kValue, context);
  all.insert(all.end(), definition.columns.begin(), definition.columns.end());
  all.insert(all.end(), values.begin(), values.end());
  definition.columns.clear();
  for (KsqlColumn& column : all) AppendColumn(std::move(column), definition);
}

void CheckDeclaredKey(const KsqlDefinition& definition) {
  if (definition.columns.empty()) {
    throw BadDefinition(
        fmt::format("{} \"{}\" has no columns", NounOf(definition), definition.name))
        .WithHint("List them. Only AVRO, PROTOBUF and JSON_SR take them from the registry.");
  }
  if (CountColumns(definition, RecordPart::kKey) > 0) return;
  if (definition.is_table)
    throw BadDefinition(fmt::format("table \"{}\" needs a PRIMARY KEY", definition.name));
  if (definition.topic.window.kind != KeyWindow::kNone)
    throw BadDefinition(fmt::format("windowed stream \"{}\" needs a KEY column", definition.name));
}

void ReadTimestampOptions(const KsqlWithClause& with, KsqlDefinition& definition) {
  KsqlTopic& topic = definition.topic;
  topic.timestamp_column = with.Identifier("TIMESTAMP").value_or("");
  topic.timestamp_format = with.Text("TIMESTAMP_FORMAT").value_or("");
  if (topic.timestamp_column.empty()) {
    if (!with.Has("TIMESTAMP_FORMAT")) return;
    throw with.Refusal("TIMESTAMP_FORMAT", "option TIMESTAMP_FORMAT needs option TIMESTAMP");
  }
  if (std::ranges::count(definition.columns, topic.timestamp_column, &KsqlColumn::name) > 0) return;
  throw with.Refusal("TIMESTAMP", fmt::format("column \"{}\" of option TIMESTAMP does not exist",
                                              topic.timestamp_column));
}

void RefuseRetentionOfTable(const KsqlWithClause& with, const KsqlDefinition& definition) {
  if (!with.Shape().retention_ms || !definition.is_table ||
      definition.topic.window.kind != KeyWindow::kNone)
    return;
  throw with.Refusal("RETENTION_MS", "a table without windows cannot have option RETENTION_MS")
      .WithDetail("Its topic is compacted, and keeps the last record of each key for ever.");
}

SqlError StreamFromTable() {
  return SqlError(SqlState::kWrongObjectType,
                  "cannot make a stream from a query that gives a table")
      .WithDetail(
          "A query that groups, or that reads only tables, has rows that change. A stream only "
          "grows.")
      .WithHint(
          "Use CREATE TABLE ... AS. To read a table's changes, declare a stream over its topic.");
}

}  // namespace

KsqlDefinition DeclaredDefinition(const ast::KsqlCreate& create, const KsqlWithClause& with,
                                  const StatementContext& context) {
  KsqlDefinition definition{create.name.text, create.is_table, /*is_read_only=*/create.is_source};
  const KsqlProperties properties = KsqlPropertiesOf(context.session.settings);
  if (!with.Has("KAFKA_TOPIC"))
    throw InvalidOption("option KAFKA_TOPIC is required").At(create.name.position);
  definition.topic.name = *with.Text("KAFKA_TOPIC");
  definition.topic.window = with.Window();
  ChooseFormats(with, properties, /*source=*/nullptr, definition);
  AppendWritten(create.columns, *context.view.catalog, definition);
  AddRegisteredColumns(definition, context);
  CheckDeclaredKey(definition);
  SettleFormats(with, properties, definition);
  ReadTimestampOptions(with, definition);
  RefuseRetentionOfTable(with, definition);
  return definition;
}

KsqlDefinition DerivedDefinition(const ast::KsqlCreate& create, const KsqlWithClause& with,
                                 PersistentQuery& query, const StatementContext& context) {
  if (query.is_table && !create.is_table) throw StreamFromTable().At(create.name.position);
  if (create.is_table && !query.is_table) {
    throw SqlError(SqlState::kWrongObjectType,
                   "cannot make a table from a query that gives a stream")
        .WithHint("Use CREATE STREAM ... AS, or add a GROUP BY.")
        .At(create.name.position);
  }
  KsqlDefinition definition{
      .name = create.name.text, .is_table = create.is_table, .is_derived = true};
  const KsqlProperties properties = KsqlPropertiesOf(context.session.settings);
  KsqlTopic& topic = definition.topic;
  topic.name = with.Text("KAFKA_TOPIC").value_or(properties.topic_prefix + definition.name);
  topic.window = query.window;
  for (const KsqlColumn& column : query.columns) AppendColumn(column, definition);
  KsqlTopic inherited = query.sources.front().topic;
  const bool removes_key =
      !create.query->partition_by.empty() && CountColumns(definition, RecordPart::kKey) == 0;
  if (removes_key) inherited.key = {TopicEncoding::kNone};
  ChooseFormats(with, properties, &inherited, definition);
  if (removes_key && topic.key.encoding != TopicEncoding::kNone) {
    throw InvalidOption("with PARTITION BY NULL, the key's format must be NONE")
        .At(create.name.position);
  }
  SettleFormats(with, properties, definition);
  ReadTimestampOptions(with, definition);
  RefuseRetentionOfTable(with, definition);
  if (!topic.timestamp_column.empty())
    UseTimestampColumn(topic.timestamp_column, topic.timestamp_format, query);
  return definition;
}

KsqlDefinition WithAddedColumns(KsqlDefinition definition, std::span<const ast::KsqlColumn> added,
                                const Catalog& catalog) {
  AppendWritten(added, catalog, definition);
  TopicFormat& format = definition.topic.value;
  if (!format.is_wrapped && CanWrap(format.encoding)) {
    throw BadDefinition(fmt::format("cannot add a column to {} \"{}\", whose one value is bare",
                                    NounOf(definition), definition.name))
        .WithDetail("Its records were written with WRAP_SINGLE_VALUE = false.");
  }
  if (CountColumns(definition, RecordPart::kValue) > 1) format.is_wrapped = true;
  CheckTopicFormat(definition, RecordPart::kValue);
  return definition;
}

void CheckReplacement(const KsqlDefinition& before, const KsqlDefinition& after) {
  const auto refusal = [&](std::string_view what) {
    return BadDefinition(
        fmt::format("OR REPLACE cannot change {} of {} \"{}\"", what, NounOf(before), before.name));
  };
  const auto [old_column, added] = std::ranges::mismatch(before.columns, after.columns);
  if (old_column != before.columns.end() ||
      std::any_of(added, after.columns.end(), std::mem_fn(&KsqlColumn::is_key))) {
    throw refusal("the columns")
        .WithDetail(fmt::format("It has ({}), and would have ({}).", SchemaText(before.columns),
                                SchemaText(after.columns)))
        .WithHint("Value columns can be added after the others.");
  }
  const KsqlTopic& was = before.topic;
  const KsqlTopic& now = after.topic;
  if (now.name != was.name) {
    throw refusal("the topic")
        .WithHint(fmt::format("Give KAFKA_TOPIC = '{}', or change it with ALTER.", was.name));
  }
  if (now.window != was.window) throw refusal("the windows");
  if (now.timestamp_column != was.timestamp_column || now.timestamp_format != was.timestamp_format)
    throw refusal("the TIMESTAMP");
  TopicFormat value = now.value;
  value.schema_id = was.value.schema_id;
  if (!CanWrap(value.encoding)) value.is_wrapped = was.value.is_wrapped;
  if (now.key != was.key || value != was.value) throw refusal("the format");
}

void FitDecimalLiterals(const ast::KsqlSelect& select, const KsqlDefinition& target,
                        const Catalog& catalog, PersistentQuery& query) {
  using Kind = ast::Literal::Kind;
  const KsqlPlaces places = PlacesOf({.columns = query.columns, .topic = {.window = query.window}},
                                     record_column::kInSink);
  std::vector<Expr> exprs = ColumnsOf(query.plan);
  for (const auto& [expr, alias] : select.items) {
    const auto* literal = std::get_if<ast::Literal>(&expr.node);
    if (!alias || literal == nullptr ||
        (literal->kind != Kind::kInteger && literal->kind != Kind::kDecimal))
      continue;
    const auto given = std::ranges::find(query.columns, alias->text, &KsqlColumn::name);
    const auto wanted = std::ranges::find(target.columns, alias->text, &KsqlColumn::name);
    if (given == query.columns.end() || wanted == target.columns.end() ||
        wanted->type.id != TypeId::kNumeric)
      continue;
    given->type = wanted->type;
    exprs[places.columns[given - query.columns.begin()]] =
        MakeConstant(EvaluateConstant(BindKsqlValue(expr, wanted->type, catalog), {}));
  }
  query.plan = MakeProject(std::move(query.plan), std::move(exprs));
}

KsqlDefinition InsertedDefinition(const KsqlDefinition& target, const PersistentQuery& query) {
  if (query.is_table) throw StreamFromTable();
  KsqlDefinition definition = target;
  std::ranges::stable_partition(definition.columns, &KsqlColumn::is_key);
  if (definition.columns != query.columns) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("the query's columns are not those of stream \"{}\"", target.name))
        .WithDetail(fmt::format("The query gives ({}), and the stream has ({}).",
                                SchemaText(query.columns), SchemaText(definition.columns)));
  }
  const KsqlWindowing& window = target.topic.window;
  if (query.window.kind != window.kind || query.window.size_ms != window.size_ms) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("the query's windows are not those of stream \"{}\"", target.name));
  }
  return definition;
}

}  // namespace freshet
