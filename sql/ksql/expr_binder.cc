#include "sql/ksql/expr_binder.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/expr/build.h"
#include "sql/functions/ksql_text.h"
#include "sql/ksql/coercion.h"
#include "sql/ksql/collections.h"
#include "sql/ksql/functions.h"
#include "sql/ksql/lambdas.h"
#include "sql/ksql/operators.h"
#include "sql/ksql/types.h"
#include "sql/parser/ksql_expr.h"

namespace freshet::ksql {
namespace {

bool IsArithmeticSymbol(std::string_view symbol) {
  return symbol.size() == 1 && std::string_view("+-*/%").find(symbol) != std::string_view::npos;
}

// Whether its NULL stands for a failure.
bool FailsOnNull(const ast::Expr& expr, const Expr& bound) {
  const auto* node = std::get_if<ast::Operator>(&expr.node);
  if (node == nullptr || !std::holds_alternative<Call>(bound.node)) return false;
  return node->symbol == kLikeSymbol ||
         (IsArithmeticSymbol(node->symbol) && NumberRank(bound.type) > 0);
}

bool IsMillisColumn(const ast::Expr& expr) {
  const auto* column = std::get_if<ast::ColumnName>(&expr.node);
  return column != nullptr && (column->name == "ROWTIME" || column->name == "WINDOWSTART" ||
                               column->name == "WINDOWEND");
}

Expr NotIf(bool is_negated, Expr test) {
  return is_negated ? MakeNot(std::move(test)) : std::move(test);
}

}  // namespace

Expr ExprBinder::Bind(const ast::Expr& expr) {
  if (const LambdaParameter* parameter = FindParameter(expr)) {
    Expr variable = MakeVariable(parameter->variable, parameter->variable_type);
    return parameter->field ? MakeField(std::move(variable), *parameter->field)
                            : std::move(variable);
  }
  try {
    if (!MentionsParameter(expr)) {
      if (std::optional<Expr> given = scope_.Intercept(expr)) return std::move(*given);
    }
    return BindNode(expr);
  } catch (SqlError& error) {
    if (error.position()) throw;
    throw std::move(error).At(expr.position);
  }
}

Expr ExprBinder::BindOperand(const ast::Expr& expr) {
  Expr bound = Bind(expr);
  return FailsOnNull(expr, bound) ? RequirePresent(std::move(bound))
                                  : WithKsqlType(std::move(bound));
}

Expr ExprBinder::BindTruth(const ast::Expr& expr, std::string_view place) {
  Expr bound = Bind(expr);
  if (bound.type.id != TypeId::kBool) {
    throw SqlError(
        SqlState::kDatatypeMismatch,
        fmt::format("argument of {} must be BOOLEAN, not {}", place, KsqlTypeName(bound.type)))
        .At(ast::StartOf(expr));
  }
  const bool is_never_null = std::holds_alternative<ast::Logical>(expr.node) ||
                             std::holds_alternative<ast::Between>(expr.node) ||
                             std::holds_alternative<ast::InList>(expr.node) ||
                             std::holds_alternative<ast::IsTest>(expr.node);
  return is_never_null ? std::move(bound) : RequirePresent(std::move(bound));
}

Expr ExprBinder::Contain(Expr expr) const {
  return use_ == Use::kAsValue ? WithoutPresenceChecks(std::move(expr)) : OrNull(std::move(expr));
}

void ExprBinder::EnterLambda(std::span<const LambdaParameter> parameters, int32_t variables) {
  for (LambdaParameter& outer : parameters_) outer.variable += variables;
  for (const LambdaParameter& parameter : parameters) {
    if (std::ranges::count(parameters_, parameter.name, &LambdaParameter::name) > 0) {
      throw SqlError(SqlState::kDuplicateAlias,
                     fmt::format("lambda parameter \"{}\" is already in use", parameter.name));
    }
    parameters_.push_back(parameter);
  }
}

void ExprBinder::LeaveLambda(std::span<const LambdaParameter> parameters, int32_t variables) {
  parameters_.resize(parameters_.size() - parameters.size());
  for (LambdaParameter& outer : parameters_) outer.variable -= variables;
}

const ExprBinder::LambdaParameter* ExprBinder::FindParameter(const ast::Expr& expr) const {
  const auto* column = std::get_if<ast::ColumnName>(&expr.node);
  if (column == nullptr || !column->qualifier.empty()) return nullptr;
  const auto found = std::ranges::find(parameters_, column->name, &LambdaParameter::name);
  return found == parameters_.end() ? nullptr : &*found;
}

// The scope could make nothing of such an expression.
bool ExprBinder::MentionsParameter(const ast::Expr& expr) const {
  if (parameters_.empty()) return false;
  return FindParameter(expr) != nullptr ||
         std::ranges::any_of(expr.args,
                             [this](const ast::Expr& arg) { return MentionsParameter(arg); });
}

Expr ExprBinder::BindNode(const ast::Expr& expr) {
  const ast::Expr::Node* node = &expr.node;
  const std::span<const ast::Expr> args = expr.args;
  if (const auto* literal = std::get_if<ast::Literal>(node)) return BindLiteral(*literal);
  if (const auto* infix = std::get_if<ast::Operator>(node))
    return BindOperator(infix->symbol, args);
  if (const auto* logical = std::get_if<ast::Logical>(node)) return BindLogical(*logical, args);
  if (const auto* call = std::get_if<ast::FunctionCall>(node)) return BindCall(*call, args);
  if (const auto* choice = std::get_if<ast::Case>(node)) return BindCaseOf(*choice, args);
  if (const auto* range = std::get_if<ast::Between>(node))
    return NotIf(range->negated, BindBetween(args));
  if (const auto* list = std::get_if<ast::InList>(node))
    return NotIf(list->negated, BindIn(BindOperands(args)));
  if (const auto* test = std::get_if<ast::IsTest>(node)) return BindIsTest(*test, args);
  if (const auto* field = std::get_if<ast::Field>(node))
    return BindField(Bind(args[0]), field->name);
  if (const auto* cast = std::get_if<ast::Cast>(node))
    return Contain(CastTo(BindOperand(args[0]), ResolveKsqlType(*cast->type, scope_.catalog())));
  if (std::holds_alternative<ast::Array>(*node)) return CheckParts(BindArray(BindParts(args)));
  if (std::holds_alternative<ast::Row>(*node)) return CheckParts(BindStructOf(args));
  if (!std::holds_alternative<ast::Subscript>(*node))
    throw SqlError(SqlState::kSyntaxError, "* can only stand alone in a select list");
  std::vector<Expr> operands = BindOperands(args);
  return BindSubscript(std::move(operands[0]), std::move(operands[1]));
}

Expr ExprBinder::BindOperator(std::string_view symbol, std::span<const ast::Expr> args) {
  if (symbol == kLambdaSymbol)
    throw SqlError(SqlState::kSyntaxError, "cannot use a lambda here")
        .WithHint("FILTER, TRANSFORM and REDUCE take one last.");
  if (symbol == kMapSymbol) return CheckParts(BindMap(BindParts(args)));
  if (symbol == kLikeSymbol) return BindLike(BindOperands(args));
  if (IsArithmeticSymbol(symbol)) {
    std::vector<Expr> operands;
    for (const ast::Expr& arg : args) operands.push_back(WithKsqlType(Bind(arg)));
    return BindArithmetic(symbol, std::move(operands));
  }
  Expr left = BindComparand(args[0], args[1]);
  return BindComparison(symbol, std::move(left), BindComparand(args[1], args[0]));
}

Expr ExprBinder::BindLogical(ast::Logical kind, std::span<const ast::Expr> args) {
  if (kind == ast::Logical::kNot) return MakeNot(BindTruth(args[0], "NOT"));
  const bool is_and = kind == ast::Logical::kAnd;
  std::vector<Expr> terms;
  for (const ast::Expr& arg : args) terms.push_back(BindTruth(arg, is_and ? "AND" : "OR"));
  return MakeForm(is_and ? Form::kAnd : Form::kOr, std::move(terms));
}

Expr ExprBinder::BindCall(const ast::FunctionCall& call, std::span<const ast::Expr> args) {
  const std::string name = absl::AsciiStrToUpper(call.name.name);
  if (call.star)
    throw SqlError(SqlState::kWrongObjectType, fmt::format("function {} does not take *", name));
  const auto* unit = args.empty() ? nullptr : std::get_if<ast::NamedArgument>(&args[0].node);
  if (unit != nullptr) args = args.subspan(1);

  std::vector<Expr> values;
  for (; !args.empty() && !(TakesLambdas(name) && IsLambda(args[0])); args = args.subspan(1)) {
    Expr value = BindOperand(args[0]);
    const bool is_call = std::holds_alternative<ast::FunctionCall>(args[0].node);
    values.push_back(is_call ? Contain(std::move(value)) : std::move(value));
  }
  if (TakesLambdas(name)) return BindLambdaCall(name, std::move(values), args, *this);
  if (unit != nullptr) return BindTimeArithmetic(name, unit->name, std::move(values));
  return BindFunction(name, std::move(values));
}

Expr ExprBinder::BindCaseOf(const ast::Case& node, std::span<const ast::Expr> args) {
  std::vector<Expr> bound;
  for (size_t i = 0; i + 1 < args.size(); i += 2) {
    bound.push_back(BindTruth(args[i], "WHEN"));
    bound.push_back(BindOperand(args[i + 1]));
  }
  bound.push_back(node.has_else ? BindOperand(args.back()) : MakeNull(TypeId::kUnknown));
  return BindCase(std::move(bound));
}

Expr ExprBinder::BindBetween(std::span<const ast::Expr> args) {
  Expr value = BindOperand(args[0]);
  Expr is_above = BindComparison(">=", budget_.Copy(value), BindComparand(args[1], args[0]));
  Expr is_below = BindComparison("<=", std::move(value), BindComparand(args[2], args[0]));
  return MakeAnd(ExprList(std::move(is_above), std::move(is_below)));
}

Expr ExprBinder::BindIsTest(const ast::IsTest& test, std::span<const ast::Expr> args) {
  if (test.kind == ast::IsTest::Kind::kNull)
    return NotIf(test.negated, MakeIsNull(BindOperand(args[0])));
  Expr left = BindComparand(args[0], args[1]);
  return NotIf(!test.negated, BindNotDistinct(std::move(left), BindComparand(args[1], args[0])));
}

Expr ExprBinder::BindStructOf(std::span<const ast::Expr> fields) {
  std::vector<std::string> names;
  std::vector<Expr> values;
  for (const ast::Expr& field : fields) {
    names.push_back(std::get<ast::NamedArgument>(field.node).name);
    values.push_back(Contain(BindOperand(field.args[0])));
  }
  return BindStruct(std::move(names), std::move(values));
}

// A string beside ROWTIME or a window's bound is a time, in milliseconds.
Expr ExprBinder::BindComparand(const ast::Expr& expr, const ast::Expr& other) {
  const auto* literal = std::get_if<ast::Literal>(&expr.node);
  if (literal == nullptr || literal->kind != ast::Literal::Kind::kString || !IsMillisColumn(other))
    return BindOperand(expr);
  const std::optional<Timestamp> time = ReadKsqlTimestamp(literal->text);
  if (!time) throw UnreadableAs(literal->text, "TIMESTAMP").At(expr.position);
  return MakeConstant(Value::Of(TypeId::kInt64, UnixMillisOf(*time)));
}

std::vector<Expr> ExprBinder::BindOperands(std::span<const ast::Expr> exprs) {
  std::vector<Expr> operands;
  operands.reserve(exprs.size());
  for (const ast::Expr& expr : exprs) operands.push_back(BindOperand(expr));
  return operands;
}

std::vector<Expr> ExprBinder::BindParts(std::span<const ast::Expr> exprs) {
  std::vector<Expr> parts = BindOperands(exprs);
  for (Expr& part : parts) part = Contain(std::move(part));
  return parts;
}

Expr ExprBinder::CheckParts(Expr collection) const {
  return use_ == Use::kAsValue ? std::move(collection) : RequireTypedParts(std::move(collection));
}

}  // namespace freshet::ksql
