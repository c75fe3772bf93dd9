#include "sql/expr/build.h"

#include <fmt/core.h>

#include <iterator>
#include <limits>
#include <utility>

#include "sql/expr/reg_casts.h"
#include "sql/functions/casts.h"
#include "sql/functions/registry.h"
#include "sql/types/array.h"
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
    if (args[i].type != last) return WithoutModifier(last);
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
    case Form::kOrNull:
    case Form::kFilter:
      return args.front().type;
    case Form::kTransform:
      return ArrayType(args.back().type);
    case Form::kReduce:
      return args.back().type;
    case Form::kVariable:
      FRESHET_FAIL("a variable's argument does not give its type");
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

std::vector<Type> TypesOf(const std::vector<Expr>& exprs) {
  std::vector<Type> types;
  types.reserve(exprs.size());
  for (const Expr& expr : exprs) types.push_back(expr.type);
  return types;
}

const ScalarFunction& FunctionFor(std::string_view name, const std::vector<Expr>& args) {
  const ScalarFunction* function = BuiltinFunctions().FindFor(name, TypesOf(args));
  FRESHET_CHECK(function != nullptr, "no function {} takes these {} arguments", name, args.size());
  return *function;
}

Expr MakeInteger(int32_t value) { return MakeConstant(Value::Of(TypeId::kInt32, value)); }

// What is made of vectors is a plain array, since a vector has one dimension that starts at 0.
Type WithoutVector(Type type) { return IsVectorType(type) ? ArrayType(ElementType(type)) : type; }

// An array or record with nothing in it has no bytes.
Expr MakeEmpty(Type type) { return MakeConstant(Value::Of(type, std::string_view())); }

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
  const Type type = ResultType(function, TypesOf(args));
  return {Call{&function}, type, std::move(args)};
}

Expr MakeCall(std::string_view name, std::vector<Expr> args) {
  const ScalarFunction& function = FunctionFor(name, args);
  return MakeCall(function, std::move(args));
}

Expr MakeCall(std::string_view name, Expr arg) { return MakeCall(name, ListOf(std::move(arg))); }

Expr MakeCall(std::string_view name, Expr left, Expr right) {
  std::vector<Expr> args = ListOf(std::move(left));
  args.push_back(std::move(right));
  return MakeCall(name, std::move(args));
}

Expr MakeTypedCall(std::string_view name, Type type, std::vector<Expr> args) {
  const ScalarFunction& function = FunctionFor(name, args);
  return {Call{&function}, type, std::move(args)};
}

Expr MakeCast(Expr arg, Type type, bool is_explicit) {
  if (arg.type == type) return arg;
  FRESHET_CHECK(FindCast(arg.type, type).has_value(), "no cast from {} to {}", TypeName(arg.type),
                TypeName(type));
  if (HoldsRegValues(type)) return MakeRegCast(std::move(arg), type);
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

Expr MakeVariable(int32_t depth, Type type) {
  return {Form::kVariable, type, ListOf(MakeInteger(depth))};
}

Expr MakeArray(Type item, std::vector<Expr> items) {
  if (!items.empty()) item = SharedType(items, 0, 1);
  const bool nests = item.id == TypeId::kArray;
  const Type type = nests ? WithoutVector(item) : ArrayType(item);
  if (items.empty()) return MakeEmpty(type);
  return MakeTypedCall(nests ? "array_of_arrays" : "array", type, std::move(items));
}

Expr MakeRecord(std::vector<Expr> fields) {
  std::vector<RecordField> named;
  named.reserve(fields.size());
  for (const Expr& field : fields)
    named.push_back({fmt::format("f{}", named.size() + 1), field.type});
  return MakeRecord(RecordType(std::move(named)), std::move(fields));
}

Expr MakeRecord(Type record, std::vector<Expr> fields) {
  if (fields.empty()) return MakeEmpty(record);
  return MakeTypedCall("row", record, std::move(fields));
}

Expr MakeField(Expr record, size_t index) {
  const Type type = RecordFields(record.type)[index].type;
  std::vector<Expr> args = ListOf(std::move(record));
  args.push_back(MakeInteger(static_cast<int32_t>(index)));
  return MakeTypedCall("field", type, std::move(args));
}

Expr MakeSubscript(Expr container, std::vector<Expr> subscripts) {
  Type type = container.type;
  if (type.id == TypeId::kJsonb) {
    for (Expr& subscript : subscripts)
      container = MakeCall("subscript", std::move(container),
                           MakeCast(std::move(subscript), TypeId::kText));
    return container;
  }
  type = type.id == TypeId::kMap ? MapValueType(type) : ElementType(type);
  subscripts.insert(subscripts.begin(), std::move(container));
  return MakeTypedCall("subscript", type, std::move(subscripts));
}

// A slice is cut to the array's bounds, so the extremes stand for those.
Expr MakeSlice(Expr array, std::vector<SliceBounds> bounds) {
  using Limits = std::numeric_limits<int32_t>;
  const Type type = WithoutVector(array.type);
  std::vector<Expr> args = ListOf(std::move(array));
  for (SliceBounds& dimension : bounds) {
    args.push_back(std::move(dimension.lower).value_or(MakeInteger(Limits::min())));
    args.push_back(std::move(dimension.upper).value_or(MakeInteger(Limits::max())));
  }
  return MakeTypedCall("slice", type, std::move(args));
}

Expr MakeQuantified(std::string_view symbol, ArrayQuantifier quantifier, Expr value, Expr array) {
  const std::string_view suffix = quantifier == ArrayQuantifier::kAny ? "any" : "all";
  return MakeCall(fmt::format("{} {}", symbol, suffix), std::move(value), std::move(array));
}

}  // namespace freshet
