#include "sql/expr/build.h"

#include <iterator>
#include <utility>

#include "sql/functions/casts.h"
#include "sql/functions/registry.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

Expr MakeConnective(Form form, std::vector<Expr> terms) {
  std::vector<Expr> flat;
  flat.reserve(terms.size());
  for (Expr& term : terms) {
    if (!IsForm(term, form)) {
      flat.push_back(std::move(term));
    } else if (flat.empty()) {
      flat = std::move(term.args);  // Keeps a long left-leaning chain linear.
    } else {
      std::move(term.args.begin(), term.args.end(), std::back_inserter(flat));
    }
  }
  if (flat.empty()) return MakeBool(form == Form::kAnd);
  if (flat.size() == 1) return std::move(flat.front());
  return {form, TypeId::kBool, std::move(flat)};
}

// The type of the last argument, with its modifier if every `step`th one from `first` has it too.
Type SharedType(const std::vector<Expr>& args, size_t first, size_t step) {
  const Type last = args.back().type;
  for (size_t i = first; i < args.size(); i += step) {
    if (args[i].type != last) return last.id;
  }
  return last;
}

Type FormType(Form form, const std::vector<Expr>& args) {
  switch (form) {
    case Form::kCase:
      return SharedType(args, 1, 2);
    case Form::kCoalesce:
      return SharedType(args, 0, 1);
    case Form::kNullIf:
      return args.front().type;
    case Form::kAnd:
    case Form::kOr:
    case Form::kIsNull:
    case Form::kIn:
    case Form::kNotDistinct:
      break;
  }
  return TypeId::kBool;
}

std::vector<Expr> ListOf(Expr first) {
  std::vector<Expr> list;
  list.push_back(std::move(first));
  return list;
}

}  // namespace

Expr MakeColumn(uint32_t index, Type type) { return {ColumnRef{index}, type}; }

Expr MakeParameter(uint32_t index, Type type) { return {Parameter{index}, type}; }

Expr MakeConstant(Value value) {
  const Type type = value.type();
  return {Constant{std::move(value)}, type};
}

Expr MakeNull(Type type) { return MakeConstant(Value::Null(type)); }

Expr MakeBool(bool value) { return MakeConstant(Value::Of(TypeId::kBool, value)); }

Expr MakeCall(const ScalarFunction& function, std::vector<Expr> args) {
  return {Call{&function}, function.result, std::move(args)};
}

Expr MakeCall(std::string_view name, std::vector<Expr> args) {
  std::vector<TypeId> types;
  types.reserve(args.size());
  for (const Expr& arg : args) types.push_back(arg.type.id);
  const ScalarFunction* function = BuiltinFunctions().Find(name, types);
  FRESHET_CHECK(function != nullptr, "no function {} takes these {} arguments", name, args.size());
  return MakeCall(*function, std::move(args));
}

Expr MakeCall(std::string_view name, Expr arg) { return MakeCall(name, ListOf(std::move(arg))); }

Expr MakeCall(std::string_view name, Expr left, Expr right) {
  std::vector<Expr> args = ListOf(std::move(left));
  args.push_back(std::move(right));
  return MakeCall(name, std::move(args));
}

Expr MakeCast(Expr arg, Type type, bool is_explicit) {
  if (arg.type == type) return arg;
  FRESHET_CHECK(FindCast(arg.type.id, type.id).has_value(), "no cast from {} to {}",
                TypeName(arg.type), TypeName(type));
  return {Cast{is_explicit}, type, ListOf(std::move(arg))};
}

Expr MakeAnd(std::vector<Expr> terms) { return MakeConnective(Form::kAnd, std::move(terms)); }

Expr MakeOr(std::vector<Expr> terms) { return MakeConnective(Form::kOr, std::move(terms)); }

Expr MakeNot(Expr arg) { return MakeCall("not", std::move(arg)); }

Expr MakeIsNull(Expr arg) { return MakeForm(Form::kIsNull, ListOf(std::move(arg))); }

Expr MakeForm(Form form, std::vector<Expr> args) {
  if (form == Form::kAnd || form == Form::kOr) return MakeConnective(form, std::move(args));
  const Type type = FormType(form, args);
  return {form, type, std::move(args)};
}

}  // namespace freshet
