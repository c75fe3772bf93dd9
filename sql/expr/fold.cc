// FoldConstants, which analyze.h declares.

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/expr/evaluate.h"
#include "sql/types/array.h"

namespace freshet {
namespace {

bool IsConstant(const Expr& expr) { return ConstantValueOf(expr) != nullptr; }

bool IsNullConstant(const Expr& expr) {
  return IsConstant(expr) && ConstantValueOf(expr)->is_null();
}

// Replaces a node whose arguments are all constants with its value, unless it fails.
Expr TryEvaluate(Expr expr) {
  if (!std::ranges::all_of(expr.args, IsConstant)) return expr;
  try {
    return MakeConstant(EvaluateConstant(expr, {}));
  } catch (const SqlError&) {
    return expr;
  }
}

// The one argument that is left of a CASE or COALESCE may have a modifier that the whole had not.
Expr Collapse(Expr survivor, Type type) {
  if (survivor.type == type) return survivor;
  return TryEvaluate(MakeCast(std::move(survivor), type));
}

bool ReadsOuterColumns(const Expr& expr) {
  return std::holds_alternative<OuterColumn>(expr.node) ||
         std::ranges::any_of(expr.args, ReadsOuterColumns);
}

// `= ANY` of a constant array is an IN list, which is searched faster and which planners know.
Expr FoldMembership(Expr expr, bool is_negated) {
  const Expr& list = expr.args[1];
  const Type type = ElementType(list.type);
  if (!IsConstant(list) || WithoutModifier(type) != WithoutModifier(expr.args[0].type)) return expr;
  const auto array = ConstantValueOf(list)->Get<Array>();
  if (array.size() == 0 || array.size() > kBatchRows) return expr;
  const Column elements = ElementsOf(array, type);
  expr.args.pop_back();
  for (size_t i = 0; i < elements.size(); ++i)
    expr.args.push_back(MakeConstant(Value::At(elements, i)));
  Expr listed = MakeForm(Form::kIn, std::move(expr.args));
  return is_negated ? MakeNot(std::move(listed)) : listed;
}

bool IsWidenedDate(const Expr& expr) {
  const bool is_timestamp =
      expr.type.id == TypeId::kTimestamp || expr.type.id == TypeId::kTimestampTz;
  return is_timestamp && std::holds_alternative<Cast>(expr.node) &&
         expr.args[0].type.id == TypeId::kDate;
}

// Starts the names of the functions that give even the latest dates a place among the timestamps.
constexpr std::string_view kDateAmong = "date_among_";

// Such a place is no valid timestamp, so it must not become a constant, which plans store.
Expr FoldDateAmongTimestamps(Expr expr) {
  if (!IsConstant(expr.args[0])) return expr;
  Expr moment = TryEvaluate(MakeCast(expr.args[0], expr.type));
  return IsConstant(moment) ? std::move(moment) : std::move(expr);
}

// Where the comparison itself asked for the cast, any date will do, however late.
Expr WidenWithoutFailing(Expr comparison, size_t date_side) {
  Expr& widened = comparison.args[date_side];
  if (std::get<Cast>(widened.node).is_explicit) return comparison;
  const std::string name = std::string(kDateAmong).append(ShortTypeName(widened.type));
  widened = MakeCall(name, std::move(widened.args[0]));
  return comparison;
}

// A date that is compared with a constant timestamp need not be cast, which could fail: it is
// compared with that timestamp's day instead.
Expr FoldDateComparison(Expr expr, std::string_view symbol) {
  const size_t date_side = IsWidenedDate(expr.args[0]) ? 0 : 1;
  const Expr& moment = expr.args[1 - date_side];
  if (!IsWidenedDate(expr.args[date_side])) return expr;
  if (!IsConstant(moment) || IsConstant(expr.args[date_side].args[0]))
    return WidenWithoutFailing(std::move(expr), date_side);
  Expr day = TryEvaluate(MakeCast(moment, TypeId::kDate));
  if (TryEvaluate(MakeCast(day, moment.type)) != moment) {
    if (symbol == "=" || symbol == "<>") return WidenWithoutFailing(std::move(expr), date_side);
    // The day itself starts before the moment.
    const bool wants_earlier = symbol.starts_with('<') == (date_side == 0);
    return MakeCall(wants_earlier ? "<=" : ">", std::move(expr.args[date_side].args[0]),
                    std::move(day));
  }
  expr.args[date_side] = Expr(std::move(expr.args[date_side].args[0]));
  expr.args[1 - date_side] = std::move(day);
  return MakeCall(symbol, std::move(expr.args));
}

bool IsComparison(std::string_view name) {
  return name == "=" || name == "<>" || name == "<" || name == "<=" || name == ">" || name == ">=";
}

// A field of ROW(...) is that argument, unless computing the others could be noticed.
Expr FoldField(Expr expr) {
  Expr& record = expr.args[0];
  const auto* call = std::get_if<Call>(&record.node);
  if (call == nullptr || call->function->name != "row" ||
      std::ranges::any_of(record.args, CanFail) || VolatilityOf(record) == Volatility::kVolatile)
    return expr;
  Expr& field = record.args[ConstantValueOf(expr.args[1])->Get<int32_t>()];
  return field.type == expr.type ? std::move(field) : std::move(expr);
}

Expr FoldCall(Expr expr, const ScalarFunction& function) {
  if (function.is_strict && std::ranges::any_of(expr.args, IsNullConstant)) {
    // An argument that fails whatever the row holds must still raise its error.
    const auto always_fails = [](const Expr& arg) {
      return !ReadsColumns(arg) && !ReadsOuterColumns(arg) && !HasParameters(arg) && CanFail(arg);
    };
    if (std::ranges::none_of(expr.args, always_fails)) return MakeNull(expr.type);
  }
  if (function.volatility != Volatility::kImmutable) return expr;
  if (function.name.starts_with(kDateAmong)) return FoldDateAmongTimestamps(std::move(expr));
  if (std::ranges::all_of(expr.args, IsConstant)) return TryEvaluate(std::move(expr));
  const std::string& name = function.name;
  if (name == "= any" || name == "<> all") return FoldMembership(std::move(expr), name == "<> all");
  if (name == "field") return FoldField(std::move(expr));
  if (IsComparison(name)) return FoldDateComparison(std::move(expr), name);
  return expr;
}

Expr FoldConnective(Expr expr, Form form) {
  const bool decisive = form == Form::kOr;
  std::vector<Expr> terms;
  for (Expr& term : expr.args) {
    if (IsBoolConstant(term, decisive)) return MakeBool(decisive);
    if (!IsBoolConstant(term, !decisive)) terms.push_back(std::move(term));
  }
  if (terms.size() > 1 && std::ranges::all_of(terms, IsNullConstant)) return MakeNull(expr.type);
  return MakeForm(form, std::move(terms));
}

Expr FoldCase(Expr expr) {
  std::vector<Expr> kept;
  size_t otherwise = expr.args.size() - 1;
  for (size_t i = 0; i + 1 < expr.args.size(); i += 2) {
    if (IsBoolConstant(expr.args[i], true)) {
      otherwise = i + 1;
      break;
    }
    if (IsConstant(expr.args[i])) continue;
    kept.push_back(std::move(expr.args[i]));
    kept.push_back(std::move(expr.args[i + 1]));
  }
  if (kept.empty()) return Collapse(std::move(expr.args[otherwise]), expr.type);
  kept.push_back(std::move(expr.args[otherwise]));
  expr.args = std::move(kept);
  return expr;
}

Expr FoldCoalesce(Expr expr) {
  std::erase_if(expr.args, IsNullConstant);
  if (expr.args.empty()) return MakeNull(expr.type);
  const auto last_reached = std::ranges::find_if(expr.args, IsConstant);
  if (last_reached != expr.args.end()) expr.args.erase(last_reached + 1, expr.args.end());
  if (expr.args.size() == 1) return Collapse(std::move(expr.args[0]), expr.type);
  return expr;
}

Expr FoldForm(Expr expr, Form form) {
  switch (form) {
    case Form::kAnd:
    case Form::kOr:
      return FoldConnective(std::move(expr), form);
    case Form::kCase:
      return FoldCase(std::move(expr));
    case Form::kCoalesce:
      return FoldCoalesce(std::move(expr));
    case Form::kOrNull:
      return CanFail(expr.args[0]) ? std::move(expr) : std::move(expr.args[0]);
    case Form::kVariable:
      return expr;
    case Form::kTransform:
    case Form::kFilter:
    case Form::kReduce:
    case Form::kIsNull:
    case Form::kIn:
    case Form::kNullIf:
    case Form::kNotDistinct:
      break;
  }
  return TryEvaluate(std::move(expr));
}

}  // namespace

Expr FoldConstants(Expr expr) {
  for (Expr& arg : expr.args) arg = FoldConstants(std::move(arg));
  if (const auto* call = std::get_if<Call>(&expr.node)) {
    const ScalarFunction& function = *call->function;
    return FoldCall(std::move(expr), function);
  }
  if (const auto* node = std::get_if<Form>(&expr.node)) {
    const Form form = *node;
    return FoldForm(std::move(expr), form);
  }
  if (std::holds_alternative<Cast>(expr.node)) return TryEvaluate(std::move(expr));
  return expr;
}

}  // namespace freshet
