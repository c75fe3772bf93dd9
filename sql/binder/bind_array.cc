#include "sql/binder/bind_array.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/overloads.h"
#include "sql/expr/build.h"
#include "sql/types/array.h"

namespace freshet {
namespace {

using Subscripts = std::span<const ast::Expr* const>;

const ast::Subscript& ShapeOf(const ast::Expr* subscript) {
  return std::get<ast::Subscript>(subscript->node);
}

Expr BindIndex(const ast::Expr& written, const ExprSite& site) {
  Located index = BindExpr(written, site);
  if (!CanCast(index.type(), TypeId::kInt32, CastContext::kAssignment)) {
    throw SqlError(SqlState::kDatatypeMismatch, "array subscript must have type integer")
        .At(index.position);
  }
  return Coerce(std::move(index), TypeId::kInt32, site.context.parameters);
}

SliceBounds BindBounds(const ast::Expr& subscript, const ExprSite& site) {
  const ast::Subscript& shape = ShapeOf(&subscript);
  SliceBounds bounds;
  if (shape.has_lower) bounds.lower = BindIndex(subscript.args[1], site);
  if (!shape.is_slice) bounds.lower = MakeConstant(Value::Of(TypeId::kInt32, int32_t{1}));
  if (shape.has_upper) bounds.upper = BindIndex(subscript.args.back(), site);
  return bounds;
}

Expr SubscriptArray(Expr array, Subscripts subscripts, const ExprSite& site) {
  if (subscripts.size() > kMaxArrayDimensions) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("number of array dimensions ({}) exceeds the maximum allowed ({})",
                               subscripts.size(), kMaxArrayDimensions));
  }
  if (std::ranges::any_of(subscripts, &ast::Subscript::is_slice, ShapeOf)) {
    std::vector<SliceBounds> bounds;
    for (const ast::Expr* subscript : subscripts) bounds.push_back(BindBounds(*subscript, site));
    return MakeSlice(std::move(array), std::move(bounds));
  }
  std::vector<Expr> indexes;
  for (const ast::Expr* subscript : subscripts) {
    indexes.push_back(BindIndex(subscript->args[1], site));
  }
  return MakeSubscript(std::move(array), std::move(indexes));
}

// The types that a subscript of a map or of jsonb may have, in order of preference.
Signature KeyTypesOf(Type container) {
  if (container.id == TypeId::kMap) return {WithoutModifier(MapKeyType(container))};
  return {TypeId::kText, TypeId::kInt32};
}

Expr SubscriptByKey(Expr container, const ast::Expr& subscript, const ExprSite& site) {
  const std::string_view kind = container.type.id == TypeId::kMap ? "map" : "jsonb";
  if (ShapeOf(&subscript).is_slice) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("{} subscript does not support slices", kind))
        .At(subscript.position);
  }
  Located key = BindExpr(subscript.args[1], site);
  const Signature accepted = KeyTypesOf(container.type);
  const auto type = std::ranges::find_if(
      accepted, [&](Type wanted) { return CanCast(key.type(), wanted, CastContext::kImplicit); });
  if (type == accepted.end()) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("subscript type {} is not supported", TypeName(key.type())))
        .WithHint(fmt::format("A {} subscript must be coercible to {}{}.", kind,
                              TypeName(accepted[0]), accepted.size() > 1 ? " or integer" : ""))
        .At(key.position);
  }
  std::vector<Expr> keys;
  keys.push_back(Coerce(std::move(key), *type, site.context.parameters));
  return MakeSubscript(std::move(container), std::move(keys));
}

SqlError BadQuantifier(std::string_view requirement, size_t position) {
  return SqlError(SqlState::kWrongObjectType,
                  fmt::format("op ANY/ALL (array) requires {}", requirement))
      .At(position);
}

}  // namespace

Expr BindArray(const ast::Expr& expr, const ExprSite& site) {
  if (expr.args.empty()) {
    throw SqlError(SqlState::kIndeterminateDatatype, "cannot determine type of empty array")
        .WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[].")
        .At(expr.position);
  }
  std::vector<Expr> items = CoerceToCommonType(BindExprs(expr.args, site), "ARRAY", site.context);
  const Type item = items.front().type;
  return MakeArray(item, std::move(items));
}

Expr BindArrayAs(const ast::Expr& expr, Type type, const ExprSite& site) {
  std::vector<Located> items;
  Type item = ElementType(type);
  for (const ast::Expr& written : expr.args) {
    const bool is_nested = std::holds_alternative<ast::Array>(written.node);
    items.push_back(is_nested ? Located{BindArrayAs(written, type, site), written.position}
                              : BindExpr(written, site));
    if (items.back().type().id == TypeId::kArray) item = type;
  }
  std::vector<Expr> typed;
  typed.reserve(items.size());
  for (Located& value : items) {
    const size_t position = value.position;
    typed.push_back(CoerceExplicitly(std::move(value), item, position, site.context.parameters));
  }
  return MakeArray(item, std::move(typed));
}

Expr BindSubscript(const ast::Expr& expr, const ExprSite& site) {
  std::vector<const ast::Expr*> chain = {&expr};
  while (ShapeOf(chain.back()).chained) chain.push_back(&chain.back()->args.front());
  std::ranges::reverse(chain);

  Located container = BindExpr(chain.front()->args.front(), site);
  for (Subscripts rest = chain; !rest.empty(); rest = rest.subspan(1)) {
    const Type type = container.type();
    if (type.id == TypeId::kArray) return SubscriptArray(std::move(container.expr), rest, site);
    if (type.id == TypeId::kName && rest.size() == 1 && !ShapeOf(rest.front()).is_slice) {
      return MakeCall("_pg_name_byte", std::move(container.expr),
                      BindIndex(rest.front()->args[1], site));
    }
    if (type.id != TypeId::kMap && type.id != TypeId::kJsonb) {
      throw SqlError(SqlState::kDatatypeMismatch,
                     fmt::format("cannot subscript type {} because it does not support "
                                 "subscripting",
                                 TypeName(type)))
          .At(container.position);
    }
    container.expr = SubscriptByKey(std::move(container.expr), *rest.front(), site);
  }
  return std::move(container.expr);
}

Expr BindQuantified(const ast::Quantified& comparison, const ast::Expr& expr,
                    const ExprSite& site) {
  Located value = BindExpr(expr.args[0], site);
  Located array = BindExpr(expr.args[1], site);
  Type element;
  if (array.type().id == TypeId::kArray) {
    element = ElementType(array.type());
  } else if (array.type() != TypeId::kUnknown) {
    throw BadQuantifier("array on right side", expr.position);
  }
  const ResolvedOperator op =
      ResolveOperator(comparison.symbol, {OpenTypeOf(value.expr), element}, expr.position);
  if (op.function.result != TypeId::kBool) {
    throw BadQuantifier("operator to yield boolean", expr.position);
  }
  if (op.parameters[1].id == TypeId::kArray) {
    throw SqlError(
        SqlState::kUndefinedObject,
        fmt::format("could not find array type for data type {}", TypeName(op.parameters[1])))
        .At(expr.position);
  }
  Parameters& parameters = site.context.parameters;
  Expr left = Coerce(std::move(value), op.parameters[0], parameters);
  Expr right = Coerce(std::move(array), ArrayType(op.parameters[1]), parameters);
  const ArrayQuantifier quantifier = comparison.all ? ArrayQuantifier::kAll : ArrayQuantifier::kAny;
  return MakeQuantified(comparison.symbol, quantifier, std::move(left), std::move(right));
}

}  // namespace freshet
