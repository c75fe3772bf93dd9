#include "sql/binder/set_operations.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_query.h"
#include "sql/binder/columns.h"
#include "sql/binder/dialect.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

using SetKind = ast::SetOperator::Kind;

std::string_view Keyword(SetKind kind) {
  if (kind == SetKind::kUnion) return "UNION";
  return kind == SetKind::kIntersect ? "INTERSECT" : "EXCEPT";
}

// Each different row, and then the result of `kind` over its copies on the left and on the right.
Plan CountSides(Plan left, Plan right, AggregateKind kind) {
  const uint32_t width = Width(left);
  const Expr present = MakeBool(true);
  const Expr absent = MakeNull(TypeId::kBool);
  ProvideValues(left, std::vector{present, absent});
  ProvideValues(right, std::vector{absent, present});
  std::vector<Plan> sides;
  sides.push_back(std::move(left));
  sides.push_back(std::move(right));
  std::vector<uint32_t> keys;
  AppendRange(0, width, keys);
  return MakeAggregate(MakeUnionAll(std::move(sides)), std::move(keys),
                       {{kind, width}, {kind, width + 1}});
}

Plan IntersectOrExcept(ast::SetOperator op, Plan left, Plan right) {
  const uint32_t width = Width(left);
  const bool intersects = op.kind == SetKind::kIntersect;
  Plan rows = CountSides(std::move(left), std::move(right),
                         op.all ? AggregateKind::kCount : AggregateKind::kExists);
  const Expr on_left = ColumnOf(rows, width);
  const Expr on_right = ColumnOf(rows, width + 1);
  if (op.all) {
    Expr copies = MakeCall(intersects ? "least" : "-", on_left, on_right);
    const Expr series = MakeCountTo(std::move(copies));
    Unnest repeat{ProvideValues(rows, {&series, 1})};
    rows = MakeUnnest(std::move(rows), std::move(repeat), {&on_left.type, 1});
  } else {
    rows =
        MakeFilter(std::move(rows), MakeAnd({on_left, intersects ? on_right : MakeNot(on_right)}));
  }
  return KeepFirstColumns(std::move(rows), width);
}

// PostgreSQL types a chain a pair at a time, from the left. A run of UNIONs is gathered into one
// node, and its operands so far are cast together whenever the next one widens a column.
class ChainBuilder {
 public:
  ChainBuilder(Projection first, size_t position, BindContext& context)
      : left_(std::move(first)), position_(position), context_(context) {}

  void Add(ast::SetOperator op, Projection right, size_t position) {
    const std::vector<Type> types = CommonTypes(op, left_, right, position, context_);
    const bool widens =
        !std::ranges::equal(types, left_.outputs, [](Type type, const Located& output) {
          return type == output.type() || type == output.expr.type;
        });
    if (widens || op.kind != SetKind::kUnion || (op.all && is_distinct_)) Combine();
    if (branches_.empty()) {
      std::vector<std::string> names = left_.names;
      branches_.push_back(CastOperand(std::move(left_), types, context_));
      left_ = ProjectAll(MakeValues(branches_.front().types, {}), std::move(names), position_);
    }
    Plan operand = CastOperand(std::move(right), types, context_);
    if (op.kind == SetKind::kUnion) {
      branches_.push_back(std::move(operand));
      is_distinct_ = !op.all;
    } else {
      SetLeft(IntersectOrExcept(op, std::move(branches_.front()), std::move(operand)));
    }
  }

  Projection Finish() && {
    Combine();
    return std::move(left_);
  }

 private:
  void Combine() {
    if (branches_.empty()) return;
    Plan rows = MakeUnionAll(std::exchange(branches_, {}));
    SetLeft(is_distinct_ ? MakeDistinct(std::move(rows)) : std::move(rows));
  }

  void SetLeft(Plan plan) {
    CheckPlanLimits(plan);
    left_ = ProjectAll(std::move(plan), std::move(left_.names), position_);
    branches_.clear();
    is_distinct_ = false;
  }

  // The operands so far are the union of `branches_`, or `left_` if there are none. Either way,
  // `left_` has their names and types.
  Projection left_;
  std::vector<Plan> branches_;
  bool is_distinct_ = false;
  size_t position_;
  BindContext& context_;
};

}  // namespace

Projection BindSetOperation(const ast::SetOperation& chain, size_t operands, size_t position,
                            BindContext& context) {
  if (operands > kMaxPlanNodes) throw TooComplex(kMaxPlanNodes, "operators in its plan");
  ChainBuilder builder(BindOpenQuery(chain.operands.front(), context), position, context);
  for (size_t i = 1; i < operands; ++i) {
    const ast::Query& operand = chain.operands[i];
    builder.Add(chain.operators[i - 1], BindOpenQuery(operand, context), operand.position);
  }
  return std::move(builder).Finish();
}

std::vector<Type> CommonTypes(ast::SetOperator op, const Projection& left, const Projection& right,
                              size_t position, const BindContext& context) {
  const std::string_view keyword = Keyword(op.kind);
  if (right.outputs.size() != left.outputs.size()) {
    throw SqlError(SqlState::kSyntaxError,
                   fmt::format("each {} query must have the same number of columns", keyword))
        .At(right.outputs.empty() ? position : right.outputs.front().position);
  }
  const bool compares = op.kind != SetKind::kUnion || !op.all;
  if (compares && left.outputs.empty()) {
    throw NotSupported(fmt::format("{} without columns", keyword), position);
  }
  std::vector<Type> types;
  for (size_t i = 0; i < right.outputs.size(); ++i) {
    const Located& output = right.outputs[i];
    const Expr& first = left.outputs[i].expr;
    const Type common =
        context.dialect != nullptr
            ? context.dialect->CommonType(first.type, output.expr.type, keyword, output.position)
            : RequireCommonType(OpenTypeOf(first), OpenTypeOf(output.expr), keyword,
                                output.position);
    types.push_back(WithTextForUnknown(common));
    if (compares) RequireEquality(types.back(), left.outputs[i].position);
  }
  return types;
}

Plan CastOperand(Projection operand, std::span<const Type> types, BindContext& context) {
  for (size_t i = 0; i < types.size(); ++i) {
    Located& output = operand.outputs[i];
    Located value{std::move(output.expr), output.position};
    output.expr = context.dialect != nullptr
                      ? context.dialect->Widen(std::move(value), types[i], context)
                      : Coerce(std::move(value), types[i], context.parameters);
  }
  return Close(std::move(operand), context.parameters).plan;
}

}  // namespace freshet
