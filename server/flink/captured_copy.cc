#include "server/flink/captured_copy.h"

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "server/connectors/connectors.h"
#include "server/ddl/ddl.h"
#include "server/flink/binding.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/dialect.h"
#include "sql/binder/table_definer.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/references.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/functions/flink_types.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

Type TypeOfCopy(Type declared) {
  return IsCharacterString(declared) ? Type(TypeId::kText) : WithoutModifier(declared);
}

// Over the copy's columns, the value of each column of `defined`. A time column is not cast, which
// would leave an ordinary timestamp.
std::vector<Expr> DeclaredValues(const Relation& defined, const Catalog& catalog) {
  BindContext binding = FlinkBinding(catalog);
  const std::optional<Watermark>& watermark = defined.timing.watermark;
  std::vector<Expr> values;
  uint32_t stored = 0;
  for (const ColumnDefinition& column : defined.columns) {
    if (column.generated) {
      values.push_back(MakeNull(column.type));
    } else if (watermark && watermark->column == values.size()) {
      values.push_back(MakeColumn(stored++, column.type));
    } else {
      Expr value = MakeColumn(stored++, TypeOfCopy(column.type));
      values.push_back(binding.dialect->Assign({std::move(value)}, column, binding));
    }
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (const std::optional<Expr>& generated = defined.columns[i].generated)
      values[i] = SubstituteColumns(*generated, values);
  }
  return values;
}

void TakeUpstreamKey(Relation& copy, const StatementContext& context) {
  Relation probe = copy;
  probe.columns.clear();
  probe.layout.types.clear();
  const UpstreamShape shape = context.services.connector.Describe(probe, context.cancel);
  if (shape.key.empty()) {
    throw SqlError(
        SqlState::kObjectNotInPrerequisiteState,
        fmt::format("upstream table \"{}\" has no primary key", copy.feed.upstream_table));
  }
  for (const std::string& name : shape.key) {
    const auto is_it = [&](const ColumnDefinition& column) {
      return absl::EqualsIgnoreCase(column.name, name);
    };
    const auto place = std::ranges::find_if(copy.columns, is_it) - copy.columns.begin();
    if (place == std::ssize(copy.columns))
      AddColumn(copy, *std::ranges::find_if(shape.columns, is_it));
    copy.layout.key.push_back(static_cast<uint32_t>(place));
  }
}

void CopyWatermark(const Relation& defined, Relation& copy, const Catalog& catalog) {
  if (!defined.timing.watermark) return;
  const Watermark& declared = *defined.timing.watermark;
  const std::vector<Expr> values = DeclaredValues(defined, catalog);
  const auto* column = std::get_if<ColumnRef>(&values[declared.column].node);
  if (column == nullptr) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("a watermark on a computed column of captured table \"{}\" is not "
                               "supported",
                               defined.name));
  }
  SetWatermark(copy, column->index, SubstituteColumns(declared.value, values), 0);
  copy.timing.watermark.value().idle_timeout_ms = declared.idle_timeout_ms;
}

bool HasSameWatermark(const Relation& left, const Relation& right) {
  const std::optional<Watermark>& one = left.timing.watermark;
  const std::optional<Watermark>& other = right.timing.watermark;
  if (!one || !other) return !one && !other;
  return one->column == other->column && one->value == other->value &&
         one->idle_timeout_ms == other->idle_timeout_ms;
}

bool HasSameRows(const Relation& left, const Relation& right) {
  return left.layout.types == right.layout.types && left.layout.key == right.layout.key &&
         std::ranges::equal(left.columns, right.columns, {}, &ColumnDefinition::name,
                            &ColumnDefinition::name) &&
         HasSameWatermark(left, right);
}

}  // namespace

Relation DefineCapturedCopy(const Relation& defined, const StatementContext& context) {
  Relation copy{.kind = RelationKind::kTable, .name = defined.name, .options = defined.options};
  copy.feed = defined.feed;
  copy.dialect = SqlDialect::kFlink;
  std::vector<uint32_t> places;
  for (const ColumnDefinition& column : defined.columns) {
    places.push_back(static_cast<uint32_t>(copy.columns.size()));
    if (!column.generated) AddColumn(copy, {column.name, TypeOfCopy(column.type)});
  }
  for (const uint32_t column : defined.layout.key) copy.layout.key.push_back(places[column]);
  if (copy.layout.key.empty()) TakeUpstreamKey(copy, context);
  for (const uint32_t column : copy.layout.key) copy.columns[column].not_null = true;
  copy.layout.arrangement = Arrangement::kKeyed;
  copy.key_name = copy.name + "_pkey";
  CopyWatermark(defined, copy, *context.view.catalog);
  return copy;
}

Plan ScanCapturedCopy(const Relation& copy, const Relation& defined, const Catalog& catalog) {
  std::vector<Expr> values = DeclaredValues(defined, catalog);
  // The binder has put these above the scan.
  for (Expr& value : values) {
    if (IsProcessingTime(value)) value = MakeNull(value.type);
  }
  return MakeProject(MakeScan(copy), std::move(values));
}

RelationPtr FindCapturedCopy(const Relation& wanted, const StatementContext& context) {
  const CatalogPtr catalog = context.transaction.catalog();
  for (const auto& [id, copy] : catalog->relations()) {
    if (!IsPartOfJob(*copy) || copy->feed.kind != FeedKind::kCaptured || copy->temporary ||
        copy->database != wanted.database || copy->owner != wanted.owner ||
        !HasSameRows(*copy, wanted))
      continue;
    const Relation& source = *catalog->Find(copy->feed.source);
    std::map<std::string, std::string> options = source.options;
    for (const auto& [name, sealed] : source.sealed)
      options[name] = context.services.connector.Unseal(sealed);
    if (options == wanted.options) return copy;
  }
  return nullptr;
}

RelationPtr CreateCapturedCopy(Relation table, Relation source, const StatementContext& context) {
  table.feed.source = CreateRelation({std::move(source)}, context.AfterDdl())->id;
  table.depends_on = {table.feed.source};
  return CreateRelation({std::move(table)}, context.AfterDdl());
}

PassingCopy::PassingCopy(Relation table, Relation source, const StatementContext& context)
    : services_(context.services), output_(context.output) {
  table.temporary = source.temporary = true;
  source.options.erase("slot.name");  // That one is for the job which may come.
  Transaction apart(services_);
  table_ = CreateCapturedCopy(std::move(table), std::move(source), Within(apart, context));
  source_ = apart.catalog()->Find(table_->feed.source);
  apart.Commit();
}

PassingCopy::~PassingCopy() {
  try {
    Transaction apart(services_);
    apart.Read(/*repeatable=*/false);
    apart.Remove(table_->id);
    apart.Remove(source_->id);
    for (const SqlError& warning : apart.Commit()) output_.Warn(warning);
  } catch (const std::exception& error) {
    spdlog::warn("could not drop the copy of table \"{}\": {}", table_->name, error.what());
  }
}

}  // namespace freshet
