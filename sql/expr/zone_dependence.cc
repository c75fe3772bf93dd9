#include "sql/expr/zone_dependence.h"

#include <algorithm>
#include <string_view>

#include "sql/functions/function.h"

namespace freshet {
namespace {

// These treat a timestamptz as an instant, or are told the zone.
constexpr std::string_view kZonelessFunctions[] = {"=",
                                                   "<>",
                                                   "<",
                                                   "<=",
                                                   ">",
                                                   ">=",
                                                   "least",
                                                   "greatest",
                                                   "timezone",
                                                   "date_bin",
                                                   "isfinite",
                                                   "window_end",
                                                   "last_window_end",
                                                   "window_start",
                                                   "period_start",
                                                   "window_time",
                                                   "wall_clock",
                                                   "wall_clock_floor",
                                                   "wall_clock_instant"};

bool HoldsMoments(Type type) {
  if (type.details == nullptr) return type.id == TypeId::kTimestampTz;
  if (type.id == TypeId::kArray) return HoldsMoments(ElementType(type));
  if (type.id == TypeId::kMap)
    return HoldsMoments(MapKeyType(type)) || HoldsMoments(MapValueType(type));
  return type.id == TypeId::kRecord &&
         std::ranges::any_of(RecordFields(type), HoldsMoments, &RecordField::type);
}

bool ConvertsMoments(const Expr& expr) {
  const bool takes_moments = std::ranges::any_of(expr.args, HoldsMoments, &Expr::type);
  if (std::holds_alternative<Cast>(expr.node)) return takes_moments != HoldsMoments(expr.type);
  const auto* call = std::get_if<Call>(&expr.node);
  if (call == nullptr || std::ranges::count(kZonelessFunctions, call->function->name) > 0)
    return false;
  const bool names_zone = call->function->name == "date_trunc" && expr.args.size() == 3;
  return !names_zone && (takes_moments || HoldsMoments(expr.type));
}

}  // namespace

bool MayDependOnZone(const Expr& expr) {
  return ConvertsMoments(expr) || std::ranges::any_of(expr.args, MayDependOnZone);
}

}  // namespace freshet
