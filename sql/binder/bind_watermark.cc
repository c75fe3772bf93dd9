#include "sql/binder/bind_watermark.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/binder/bind_expr.h"
#include "sql/binder/bind_subquery.h"
#include "sql/binder/write_target.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/time_nodes.h"
#include "sql/types/scalar_text.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

constexpr int32_t kMaxWatermarkOptionYears = 100;

SqlError BadWatermarkOption(const ast::Option& option, std::string hint) {
  return SqlError(
             SqlState::kInvalidParameterValue,
             fmt::format("invalid value for option \"{}\": {}", option.name.text, option.value))
      .WithHint(std::move(hint))
      .At(option.name.position);
}

int64_t ReadWatermarkMilliseconds(const ast::Option& option) {
  try {
    const auto micros = IntervalSpan(ParseText(option.value, TypeId::kInterval).Get<Interval>());
    if (micros > 0 && micros <= IntervalSpan({.months = kMaxWatermarkOptionYears * 12}))
      return static_cast<int64_t>((micros + 999) / 1000);
  } catch (const SqlError&) {  // NOLINT(bugprone-empty-catch): reported below, with the option.
  }
  throw BadWatermarkOption(
      option, fmt::format("Give a positive interval of at most {} years, such as '1 minute'.",
                          kMaxWatermarkOptionYears));
}

void SetWatermarkOption(const ast::Option& option, Watermark& watermark) {
  const std::string& name = option.name.text;
  if (name == "watermark.idle_timeout") {
    watermark.idle_timeout_ms = ReadWatermarkMilliseconds(option);
  } else if (name == "watermark.max_ahead") {
    watermark.max_ahead_ms = ReadWatermarkMilliseconds(option);
  } else if (name == "watermark.follow_clock") {
    try {
      watermark.follows_clock = ParseBool(option.value);
    } catch (const SqlError&) {
      throw BadWatermarkOption(option, "Give true or false.");
    }
  } else {
    throw SqlError(SqlState::kInvalidParameterValue, fmt::format("unknown option \"{}\"", name))
        .WithHint(
            "A watermark takes watermark.idle_timeout, watermark.follow_clock and "
            "watermark.max_ahead.")
        .At(option.name.position);
  }
}

void SetWatermarkOptions(std::span<const ast::Option> options,
                         std::optional<Watermark>& watermark) {
  std::set<std::string_view> seen;
  for (const ast::Option& option : options) {
    if (!IsWatermarkOption(option.name.text)) continue;
    const auto refusal = [&option](std::string_view problem) {
      return SqlError(SqlState::kInvalidParameterValue,
                      fmt::format("option \"{}\" {}", option.name.text, problem))
          .At(option.name.position);
    };
    if (!watermark) throw refusal("needs WATERMARK FOR");
    if (!seen.insert(option.name.text).second) throw refusal("is given more than once");
    SetWatermarkOption(option, *watermark);
  }
  if (watermark && watermark->follows_clock && watermark->idle_timeout_ms == 0) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   R"(option "watermark.follow_clock" needs "watermark.idle_timeout")")
        .WithDetail("A watermark follows the clock only while all its partitions are idle.");
  }
}

// Flink's `ts AS NOW()` may have a watermark. The reader then computes it, as any other column.
bool IsComputedAboveScan(const Relation& relation, uint32_t column) {
  if (relation.timing.watermark && relation.timing.watermark->column == column) return false;
  const std::optional<Expr>& generated = relation.columns[column].generated;
  return relation.kind == RelationKind::kSource && generated && IsProcessingTime(*generated);
}

}  // namespace

void SetWatermark(Relation& relation, uint32_t column, Expr value, size_t position) {
  const ColumnDefinition& time = relation.columns[column];
  if (time.type.id != TypeId::kTimestamp && time.type.id != TypeId::kTimestampTz) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("column \"{}\" of type {} cannot have a watermark", time.name,
                               TypeName(time.type)))
        .WithHint("It must be a timestamp or a timestamptz. A generated column can convert it.")
        .At(position);
  }
  if (value.type.id != time.type.id) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("column \"{}\" is of type {} but its watermark is of type {}",
                               time.name, TypeName(time.type), TypeName(value.type)))
        .At(position);
  }
  if (VolatilityOf(value) != Volatility::kImmutable) {
    throw SqlError(SqlState::kInvalidObjectDefinition, "watermark expression is not immutable")
        .At(position);
  }
  std::vector<uint32_t> read = ColumnsRead(value);
  read.push_back(column);
  for (const uint32_t each : read) {
    if (each == column && relation.dialect == SqlDialect::kFlink) continue;
    if (!IsComputedAboveScan(relation, each)) continue;
    throw SqlError(SqlState::kInvalidObjectDefinition,
                   fmt::format("a watermark cannot use processing time column \"{}\"",
                               relation.columns[each].name))
        .WithHint("Windows of processing time close by the clock, and need no watermark.")
        .At(position);
  }
  relation.timing.watermark = Watermark{column, std::move(value)};
  relation.layout.times = {WatermarkedColumn(column, time.type)};
}

void BindWatermark(const std::optional<ast::Watermark>& written,
                   std::span<const ast::Option> options, Relation& relation, BindContext& context) {
  if (written) {
    const uint32_t column = ResolveColumn(written->column, relation);
    const Scope scope = Scope::OfRelation(relation);
    Located value = BindExpr(written->value, {context, scope, "watermark expressions"});
    RefuseSubqueries(value.expr, "watermark expression", context);
    SetWatermark(relation, column, CoerceUnknownToText(std::move(value), context.parameters),
                 written->column.position);
  }
  SetWatermarkOptions(options, relation.timing.watermark);
}

void RefuseIfWatermarkUses(const Relation& table, uint32_t column, std::string_view action) {
  const std::optional<Watermark>& watermark = table.timing.watermark;
  if (!watermark || (watermark->column != column &&
                     std::ranges::count(ColumnsRead(watermark->value), column) == 0))
    return;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("cannot {} a column used by a watermark", action))
      .WithDetail(fmt::format(R"(The watermark of table "{}" uses column "{}".)", table.name,
                              table.columns[column].name));
}

bool IsProcessingTime(const Expr& generated) {
  if (std::holds_alternative<Cast>(generated.node)) return IsProcessingTime(generated.args[0]);
  return StampCalledBy(generated) == StampKind::kProcessingTime;
}

Plan ScanWithProcessingTime(const Relation& relation) {
  Plan scan = MakeScan(relation);
  std::vector<Expr> columns;
  for (uint32_t column = 0; column < relation.columns.size(); ++column) {
    if (!IsComputedAboveScan(relation, column)) continue;
    if (columns.empty()) columns = ColumnsOf(scan);
    columns[column] = relation.columns[column].generated.value();
  }
  if (columns.empty()) return scan;
  return MakeProject(std::move(scan), std::move(columns));
}

void RefuseIfAppendOnly(const Relation& table, std::string_view action) {
  if (!table.layout.append_only) return;
  throw SqlError(SqlState::kWrongObjectType,
                 fmt::format("cannot {} table \"{}\"", action, table.name))
      .WithDetail("It is APPEND ONLY.");
}

}  // namespace freshet
