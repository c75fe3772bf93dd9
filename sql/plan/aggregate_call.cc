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
  return fmt::format("{}({})", AggregateName(call.kind),
                     HasArgument(call) ? names[call.argument] : "*");
}

std::string Describe(const SortKey& key, std::span<const std::string> names) {
  std::string text = names[key.column];
  if (key.order.descending) text += " DESC";
  if (key.order.nulls_first != key.order.descending)
    text += key.order.nulls_first ? " NULLS FIRST" : " NULLS LAST";
  return text;
}

bool KeepsValues(const AggregateCall& call, bool input_is_append_only) {
  return (call.kind == AggregateKind::kMin || call.kind == AggregateKind::kMax) &&
         !input_is_append_only;
}

}  // namespace freshet
