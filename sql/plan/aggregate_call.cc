#include "sql/plan/aggregate_call.h"

#include <fmt/core.h>

#include "storage/runtime/check.h"

namespace freshet {
namespace {

std::string_view AggregateName(AggregateKind kind) {
  switch (kind) {
    case AggregateKind::kCountRows:
    case AggregateKind::kCount:
      return "count";
    case AggregateKind::kSum:
      return "sum";
    case AggregateKind::kAvg:
      return "avg";
    case AggregateKind::kMin:
      return "min";
    case AggregateKind::kMax:
      return "max";
    case AggregateKind::kBitAnd:
      return "bit_and";
    case AggregateKind::kBitOr:
      return "bit_or";
    case AggregateKind::kBitXor:
      return "bit_xor";
    case AggregateKind::kExists:
      return "exists";
    case AggregateKind::kComoment:
      return "comoment";
    case AggregateKind::kCollect:
      return "collect";
  }
  FRESHET_FAIL("unknown aggregate {}", static_cast<int>(kind));
}

}  // namespace

std::vector<uint32_t*> ColumnsNamed(AggregateCall& call) {
  std::vector<uint32_t*> columns;
  if (HasArgument(call)) columns.push_back(&call.argument);
  for (SortKey& key : call.order) columns.push_back(&key.column);
  if (call.filter) columns.push_back(&*call.filter);
  return columns;
}

Type ResultType(const AggregateCall& call, std::span<const Type> input) {
  if (!HasArgument(call)) return TypeId::kInt64;
  const std::optional<Type> result = AggregateResultType(call.kind, input[call.argument]);
  if (!result) FRESHET_FAIL("an aggregate does not take {}", TypeName(input[call.argument]));
  return *result;
}

std::string Describe(const AggregateCall& call, std::span<const std::string> names) {
  std::string inside = HasArgument(call) ? names[call.argument] : "*";
  for (size_t i = 0; i < call.order.size(); ++i)
    inside += (i == 0 ? " ORDER BY " : ", ") + Describe(call.order[i], names);
  const std::string text = fmt::format("{}({})", AggregateName(call.kind), inside);
  return call.filter ? fmt::format("{} FILTER ({})", text, names[*call.filter]) : text;
}

std::string Describe(const SortKey& key, std::span<const std::string> names) {
  std::string text = names[key.column];
  if (key.order.descending) text += " DESC";
  if (key.order.nulls_first != key.order.descending)
    text += key.order.nulls_first ? " NULLS FIRST" : " NULLS LAST";
  return text;
}

bool KeepsValues(const AggregateCall& call, bool input_is_append_only) {
  if (call.kind == AggregateKind::kCollect) return true;
  return !IsLinear(call.kind) && !input_is_append_only;
}

}  // namespace freshet
