// The labels of an enum. An argument may be NULL, and then only says which enum is meant.

#include <fmt/core.h>

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

using Label = std::optional<int32_t>;
using Cells = Scratch<CellListBuilder>;

int32_t LabelCount(const KernelCall& call) {
  return static_cast<int32_t>(EnumLabels(call.args[0].column.type()).size());
}

void RequireLabels(const KernelCall& call) {
  if (LabelCount(call) > 0) return;
  throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                 fmt::format("enum {} contains no values", TypeName(call.result)));
}

int32_t First(Label /*any*/, const KernelCall& call) {
  RequireLabels(call);
  return 0;
}

int32_t Last(Label /*any*/, const KernelCall& call) {
  RequireLabels(call);
  return LabelCount(call) - 1;
}

Array Between(Label first, Label last, Arena& arena, Cells& cells, const KernelCall& call) {
  const int32_t end = last ? *last + 1 : LabelCount(call);
  for (int32_t label = first.value_or(0); label < end; ++label) cells.AddValue(label);
  return MakeArray(cells, arena);
}

Array All(Label /*any*/, Arena& arena, Cells& cells, const KernelCall& call) {
  return Between(std::nullopt, std::nullopt, arena, cells, call);
}

}  // namespace

void RegisterEnumFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  registry.AddAs<First>("enum_first", {kAnyEnum}, kAnyEnum);
  registry.AddAs<Last>("enum_last", {kAnyEnum}, kAnyEnum);
  registry.AddAs<All>("enum_range", {kAnyEnum}, kAnyArray);
  registry.AddAs<Between>("enum_range", {kAnyEnum, kAnyEnum}, kAnyArray);
}

}  // namespace freshet
