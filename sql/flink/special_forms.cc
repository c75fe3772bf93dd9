#include "sql/flink/special_forms.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_row.h"
#include "sql/binder/type_names.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/flink/casts.h"
#include "sql/flink/literals.h"
#include "sql/flink/operators.h"
#include "sql/flink/types.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

bool IsWrittenRow(const ast::Expr& expr) { return std::holds_alternative<ast::Row>(expr.node); }

Expr NegatedIf(bool negated, Expr test) {
  return negated ? MakeNot(std::move(test)) : std::move(test);
}

// No type holds the length of BINARY(n) or VARBINARY(n), so a cast applies it here.
Expr FitBytes(Expr bytes, const ast::TypeName& name) {
  constexpr int32_t kMaxPaddedBytes = 1 << 20;
  const bool pads = name.name.name == "binary";
  if (!pads && name.modifiers.empty()) return bytes;
  const int32_t length = name.modifiers.empty() ? 1 : std::max(name.modifiers[0], 0);
  if (pads) {
    if (length > kMaxPaddedBytes) throw NotSupported("BINARY of that length", name.name.position);
    const std::string zeros(length, '\0');
    bytes = MakeCall("||", std::move(bytes), MakeConstant(Value::Text(zeros, TypeId::kBytea)));
  }
  return MakeCall("substring", ExprList(std::move(bytes), IntLiteral(1), IntLiteral(length)));
}

Expr BindFlinkIn(const ast::Expr& expr, const ExprSite& site) {
  std::vector<Expr> args =
      MakeComparable("=", BindExprs(expr.args, site), expr.position, site.context);
  std::vector<Expr> listed = ExprList(site.context.expansion.Copy(args[0]));
  std::vector<Expr> terms;
  for (Expr& candidate : std::span(args).subspan(1)) {
    if (args.size() > 2 && !ReadsColumns(candidate) && candidate.type.details == nullptr) {
      listed.push_back(std::move(candidate));
    } else {
      terms.push_back(ApplyOperator("=", {site.context.expansion.Copy(args[0])},
                                    {std::move(candidate)}, expr.position, site.context));
    }
  }
  if (listed.size() > 1) terms.insert(terms.begin(), MakeForm(Form::kIn, std::move(listed)));
  return MakeOr(std::move(terms));
}

// A row is NULL only as a whole.
std::optional<Expr> BindFlinkTest(const ast::IsTest& test, const ast::Expr& expr,
                                  const ExprSite& site) {
  if (test.kind == ast::IsTest::Kind::kNull) {
    Expr value = CoerceUnknownToText(BindExpr(expr.args[0], site), site.context.parameters);
    return NegatedIf(test.negated, MakeIsNull(std::move(value)));
  }
  if (test.kind != ast::IsTest::Kind::kDistinctFrom) return std::nullopt;
  std::vector<Expr> args =
      MakeComparable("=", BindExprs(expr.args, site), expr.position, site.context);
  return NegatedIf(!test.negated, MakeForm(Form::kNotDistinct, std::move(args)));
}

Expr BindFlinkNullIf(const ast::Expr& expr, const ExprSite& site) {
  std::vector<Located> args = BindExprs(expr.args, site);
  Expr value = CoerceUnknownToText(Reuse(args[0], site.context), site.context.parameters);
  std::vector<Expr> compared = MakeComparable("=", std::move(args), expr.position, site.context);
  if (compared[0] == value) return MakeForm(Form::kNullIf, std::move(compared));
  Expr same = MakeForm(Form::kNotDistinct, std::move(compared));
  Expr null = MakeNull(value.type);
  return MakeForm(Form::kCase, ExprList(std::move(same), std::move(null), std::move(value)));
}

// A balanced tree, so that a long list is not a deep one.
Expr ExtremeOf(std::string_view name, std::span<Expr> values) {
  if (values.size() == 1) return std::move(values[0]);
  const Type type = values[0].type;
  const size_t half = values.size() / 2;
  return MakeCallAs(
      type, name,
      ExprList(ExtremeOf(name, values.first(half)), ExtremeOf(name, values.subspan(half))));
}

// NULL if any argument is.
Expr BindFlinkExtreme(bool greatest, const ast::Expr& expr, const ExprSite& site) {
  std::vector<Expr> values =
      CoerceToCommonType(BindExprs(expr.args, site), greatest ? "GREATEST" : "LEAST", site.context);
  RequireOrdering(values[0].type, expr.position);
  std::vector<Expr> nulls;
  nulls.reserve(values.size());
  for (const Expr& value : values) nulls.push_back(MakeIsNull(site.context.expansion.Copy(value)));
  Expr null = MakeNull(values[0].type);
  return MakeForm(Form::kCase, ExprList(MakeOr(std::move(nulls)), std::move(null),
                                        ExtremeOf(greatest ? "greatest" : "least", values)));
}

Expr BindFlinkRow(const ast::Expr& expr, const ExprSite& site) {
  std::vector<Expr> values;
  std::vector<RecordField> fields;
  for (Located& field : BindRowFields(expr, site)) {
    values.push_back(CoerceUnknownToText(std::move(field), site.context.parameters));
    fields.push_back({fmt::format("EXPR${}", fields.size()), values.back().type});
  }
  return MakeRecord(RecordType(std::move(fields)), std::move(values));
}

// An array of arrays has one dimension, so each subscript stands alone.
Expr BindFlinkSubscript(const ast::Expr& expr, const ExprSite& site) {
  Located container = BindExpr(expr.args[0], site);
  Located key = BindExpr(expr.args[1], site);
  const Type type = container.expr.type;
  const Type given = key.expr.type;
  std::optional<Type> wanted;
  if (type.id == TypeId::kArray && (IntegerBits(given) != 0 || given.id == TypeId::kUnknown))
    wanted = TypeId::kInt32;
  if (type.id == TypeId::kMap && FlinkCommonType(MapKeyType(type), given))
    wanted =
        MapKeyType(type).id == TypeId::kChar ? MapKeyType(type) : WithoutModifier(MapKeyType(type));
  if (!wanted) {
    throw SqlError(
        SqlState::kDatatypeMismatch,
        fmt::format("cannot subscript type {} with {}", FlinkTypeName(type), FlinkTypeName(given)))
        .At(container.position);
  }
  return MakeSubscript(std::move(container.expr),
                       ExprList(FlinkConvert(std::move(key), *wanted, site.context)));
}

}  // namespace

std::optional<Expr> BindFlinkForm(const ast::Expr& expr, const ExprSite& site) {
  const ast::Expr::Node& node = expr.node;
  if (std::holds_alternative<ast::Cast>(node)) return BindFlinkCast(expr, OnFailure::kError, site);
  if (const auto* test = std::get_if<ast::IsTest>(&node)) return BindFlinkTest(*test, expr, site);
  if (const auto* list = std::get_if<ast::InList>(&node);
      list != nullptr && !IsWrittenRow(expr.args[0]))
    return NegatedIf(list->negated, BindFlinkIn(expr, site));
  if (const auto* kind = std::get_if<ast::Conditional>(&node)) {
    if (*kind == ast::Conditional::kCoalesce) return std::nullopt;
    if (*kind == ast::Conditional::kNullIf) return BindFlinkNullIf(expr, site);
    return BindFlinkExtreme(*kind == ast::Conditional::kGreatest, expr, site);
  }
  if (std::holds_alternative<ast::Array>(node) && !expr.args.empty())
    return BindFlinkArray(BindExprs(expr.args, site), site.context);
  if (IsWrittenRow(expr)) return BindFlinkRow(expr, site);
  if (const auto* shape = std::get_if<ast::Subscript>(&node); shape != nullptr && !shape->is_slice)
    return BindFlinkSubscript(expr, site);
  return std::nullopt;
}

Expr BindFlinkCast(const ast::Expr& expr, OnFailure on_failure, const ExprSite& site) {
  const ast::TypeName& name = *std::get<ast::Cast>(expr.node).type;
  const Type type = ResolveType(name, site.context);
  Expr value =
      FlinkCast(BindExpr(expr.args[0], site), type, on_failure, expr.position, site.context);
  return type.id == TypeId::kBytea ? FitBytes(std::move(value), name) : std::move(value);
}

Expr BindFlinkArray(std::vector<Located> items, BindContext& context) {
  std::vector<Expr> elements = CoerceToCommonType(std::move(items), "ARRAY", context);
  const Type type = ArrayType(elements[0].type);
  return MakeCallAs(type, "array", std::move(elements));
}

}  // namespace freshet
