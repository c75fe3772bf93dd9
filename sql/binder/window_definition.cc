#include "sql/binder/window_definition.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sql/binder/lifted.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

SqlError WindowingError(std::string message, size_t position) {
  return SqlError(SqlState::kWindowingError, std::move(message)).At(position);
}

Expr BindKey(const ast::Expr& written, const ExprSite& site) {
  const size_t position = ast::StartOf(written);
  Expr key = CoerceUnknownToText(BindExpr(written, Unguarded(site)), site.context.parameters);
  if (FindLifted(key, LiftedKind::kWindow) != nullptr) {
    throw WindowingError("window functions are not allowed in window definitions", position);
  }
  if (FindLifted(key, LiftedKind::kSet) != nullptr) {
    throw NotSupported("a set-returning function in a window definition", position);
  }
  return key;
}

void AddKeys(const ast::Window& window, WindowDefinition& definition, const ExprSite& site) {
  for (const ast::OrderItem& item : window.order_by) {
    Expr key = BindKey(item.expr, site);
    RequireOrdering(key.type, ast::StartOf(item.expr));
    if (std::ranges::count(definition.order, key, &LiftedSortKey::value) > 0) continue;
    const SortOrder order{item.descending, item.nulls_first.value_or(item.descending)};
    definition.order.push_back({std::move(key), order});
    if (definition.order.size() > kMaxColumns) throw TooComplex(kMaxColumns, "keys in a window");
  }
  for (const ast::Expr& item : window.partition_by) {
    Expr key = BindKey(item, site);
    RequireEquality(key.type, ast::StartOf(item));
    if (std::ranges::count(definition.partition, key) > 0) continue;
    definition.partition.push_back(std::move(key));
    if (definition.partition.size() > kMaxColumns)
      throw TooComplex(kMaxColumns, "keys in a window");
  }
}

void CheckCanExtend(const WindowDefinition& base, const std::string& name,
                    const ast::Window& window) {
  if (!window.partition_by.empty()) {
    throw WindowingError(fmt::format("cannot override PARTITION BY clause of window \"{}\"", name),
                         window.position);
  }
  if (!window.order_by.empty() && !base.order.empty()) {
    throw WindowingError(fmt::format("cannot override ORDER BY clause of window \"{}\"", name),
                         window.position);
  }
  if (!base.frame) return;
  SqlError error =
      WindowingError(fmt::format("cannot copy window \"{}\" because it has a frame clause", name),
                     window.position);
  if (!window.order_by.empty() || window.frame) throw SqlError(error);
  throw std::move(error).WithHint("Omit the parentheses in this OVER clause.");
}

WindowDefinition Inherit(const ast::Name& name, const ast::Window& window,
                         const NamedWindows& named, ExpansionBudget& expansion) {
  const auto found = named.find(name.text);
  if (found == named.end()) {
    throw SqlError(SqlState::kUndefinedObject,
                   fmt::format("window \"{}\" does not exist", name.text))
        .At(name.position);
  }
  const WindowDefinition& base = found->second;
  if (!window.is_reference) CheckCanExtend(base, name.text, window);
  WindowDefinition copy{.frame = base.frame, .range_key = base.range_key};
  for (const Expr& key : base.partition) copy.partition.push_back(expansion.Copy(key));
  for (const LiftedSortKey& key : base.order)
    copy.order.push_back({expansion.Copy(key.value), key.order});
  return copy;
}

// The types in which a RANGE frame's bounds are computed.
struct RangeTypes {
  TypeId key;
  TypeId offset;
};

std::optional<RangeTypes> RangeTypesOf(TypeId key) {
  switch (key) {
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kInt64:
      return RangeTypes{TypeId::kInt64, TypeId::kInt64};
    case TypeId::kFloat32:
    case TypeId::kFloat64:
      return RangeTypes{TypeId::kFloat64, TypeId::kFloat64};
    case TypeId::kNumeric:
      return RangeTypes{key, key};
    case TypeId::kDate:
    case TypeId::kTimestamp:
      return RangeTypes{TypeId::kTimestamp, TypeId::kInterval};
    case TypeId::kTimestampTz:
      return RangeTypes{key, TypeId::kInterval};
    case TypeId::kTime:  // Its frames do not wrap around midnight.
    case TypeId::kInterval:
      return RangeTypes{TypeId::kInterval, TypeId::kInterval};
    default:
      return std::nullopt;
  }
}

Expr CoerceRangeOffset(Located offset, WindowDefinition& definition, Parameters& parameters) {
  const Expr& key = definition.order[0].value;
  const std::optional<RangeTypes> types = RangeTypesOf(key.type.id);
  const std::string refusal =
      fmt::format("RANGE with offset PRECEDING/FOLLOWING is not supported for column type {}",
                  TypeName(WithoutModifier(key.type)));
  if (!types) throw SqlError(SqlState::kFeatureNotSupported, refusal).At(offset.position);
  if (!CanCast(offset.type(), types->offset, CastContext::kImplicit)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("{} and offset type {}", refusal, TypeName(offset.type())))
        .WithHint("Cast the offset value to an appropriate type.")
        .At(offset.position);
  }
  definition.range_key = key.type.id == types->key ? key : MakeCast(key, types->key);
  return Coerce(std::move(offset), types->offset, parameters);
}

FrameBound BindBound(const ast::FrameBound& written, FrameUnit unit, WindowDefinition& definition,
                     const ExprSite& site) {
  constexpr std::array<FrameEdge, 5> kEdges = {
      FrameEdge::kUnboundedPreceding, FrameEdge::kPreceding, FrameEdge::kCurrentRow,
      FrameEdge::kFollowing, FrameEdge::kUnboundedFollowing};
  constexpr std::array<std::string_view, 3> kUnits = {"RANGE", "ROWS", "GROUPS"};
  FrameBound bound{.edge = kEdges[static_cast<size_t>(written.kind)]};
  if (!written.offset) return bound;

  const std::string_view construct = kUnits[static_cast<size_t>(unit)];
  const std::string clause = fmt::format("window {}", construct);
  Parameters& parameters = site.context.parameters;
  Located offset = BindExpr(*written.offset, {site.context, site.scope, clause});
  bound.offset = unit == FrameUnit::kRange
                     ? CoerceRangeOffset(std::move(offset), definition, parameters)
                     : CoerceArgument(std::move(offset), TypeId::kInt64, construct, parameters);
  if (const ast::Expr* column = FindColumnName(*written.offset)) {
    throw SqlError(SqlState::kInvalidColumnReference,
                   fmt::format("argument of {} must not contain variables", construct))
        .At(column->position);
  }
  if (FindLifted(*bound.offset, LiftedKind::kSubquery) != nullptr) {
    throw NotSupported("a subquery in a frame's offset", written.offset->position);
  }
  return bound;
}

Frame BindFrame(const ast::Frame& written, size_t position, WindowDefinition& definition,
                const ExprSite& site) {
  constexpr std::array<FrameUnit, 3> kUnits = {FrameUnit::kRows, FrameUnit::kRange,
                                               FrameUnit::kGroups};
  constexpr std::array<FrameExclusion, 4> kExclusions = {
      FrameExclusion::kNone, FrameExclusion::kCurrentRow, FrameExclusion::kGroup,
      FrameExclusion::kTies};
  const FrameUnit unit = kUnits[static_cast<size_t>(written.unit)];
  const bool has_offset = written.start.offset || written.end.offset;
  if (unit == FrameUnit::kRange && has_offset && definition.order.size() != 1) {
    throw WindowingError(
        "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column", position);
  }
  if (unit == FrameUnit::kGroups && definition.order.empty()) {
    throw WindowingError("GROUPS mode requires an ORDER BY clause", position);
  }
  return {.unit = unit,
          .start = BindBound(written.start, unit, definition, site),
          .end = BindBound(written.end, unit, definition, site),
          .exclusion = kExclusions[static_cast<size_t>(written.exclusion)]};
}

}  // namespace

WindowDefinition BindWindowDefinition(const ast::Window& window, const NamedWindows& named,
                                      const ExprSite& site) {
  WindowDefinition definition;
  if (window.base) definition = Inherit(*window.base, window, named, site.context.expansion);
  AddKeys(window, definition, site);
  if (window.frame) definition.frame = BindFrame(*window.frame, window.position, definition, site);
  return definition;
}

ExprSite Unguarded(const ExprSite& site) {
  ExprSite unguarded = site;
  unguarded.conditional = {};
  return unguarded;
}

}  // namespace freshet
