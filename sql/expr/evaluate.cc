#include "sql/expr/evaluate.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/lambdas.h"
#include "sql/expr/operands.h"
#include "sql/functions/casts.h"
#include "sql/functions/function.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

using Positions = std::vector<uint32_t>;

Positions FirstPositions(size_t count) {
  Positions positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

// The rows of the batch on which an expression runs, ascending. Its result is dense: position i
// holds the value for the ith of these rows.
class Selection {
 public:
  explicit Selection(size_t batch_rows) : size_(batch_rows) {}

  size_t size() const { return size_; }
  uint32_t RowAt(uint32_t position) const { return is_whole_ ? position : rows_[position]; }
  Column Gather(const Column& column) const { return is_whole_ ? column : column.Take(rows_); }

  Selection Subset(Positions positions) const {
    if (positions.size() == size_) return *this;
    Selection subset(positions.size());
    if (!is_whole_) {
      for (uint32_t& position : positions) position = rows_[position];
    }
    subset.is_whole_ = false;
    subset.rows_ = std::move(positions);
    return subset;
  }

  std::vector<uint32_t> Rows() && { return is_whole_ ? FirstPositions(size_) : std::move(rows_); }

 private:
  size_t size_;
  bool is_whole_ = true;
  std::vector<uint32_t> rows_;
};

// Removes from `pending` the entries at the ascending `indexes`, and returns them.
Positions Extract(Positions& pending, const Positions& indexes) {
  Positions extracted;
  extracted.reserve(indexes.size());
  size_t kept = 0;
  for (size_t i = 0; i < pending.size(); ++i) {
    if (extracted.size() < indexes.size() && indexes[extracted.size()] == i) {
      extracted.push_back(pending[i]);
    } else {
      pending[kept++] = pending[i];
    }
  }
  pending.resize(kept);
  return extracted;
}

bool IsFixed(const Expr& expr) {
  return std::holds_alternative<Constant>(expr.node) ||
         std::holds_alternative<Parameter>(expr.node);
}

bool IsStringType(TypeId id) {
  return id == TypeId::kText || id == TypeId::kVarchar || id == TypeId::kUnknown;
}

// Runs expressions over one batch, and remembers which of its rows have failed.
//
// A row that fails goes on as NULL through the rest of that expression, where it may fail again.
// Only its first error is kept, which is the one that running the row alone would have thrown.
class Evaluator {
 public:
  Evaluator(std::span<const Column> columns, size_t rows, const EvalContext& context,
            RowErrors* errors, std::span<const Column> variables = {})
      : columns_(columns),
        variables_(variables),
        batch_rows_(rows),
        context_(context),
        errors_(errors) {}

  // A value for every row of the batch: NULL for those that have failed, now or before.
  Column RunWhole(const Expr& expr);

  // The part of `rows` for which `predicate` is true.
  Selection Filter(const Expr& predicate, Selection rows);

 private:
  Operand Run(const Expr& expr, const Selection& rows);
  Operand RunNode(const ColumnRef& column, const Expr& expr, const Selection& rows) const;
  Operand RunNode(const Constant& constant, const Expr& expr, const Selection& rows) const;
  Operand RunNode(const Parameter& parameter, const Expr& expr, const Selection& rows) const;
  static Operand RunNode(const OuterColumn& /*column*/, const Expr& /*expr*/,
                         const Selection& /*rows*/) {
    FRESHET_FAIL("a subquery was not decorrelated");
  }
  Operand RunNode(const Call& call, const Expr& expr, const Selection& rows);
  Operand RunNode(const Cast& cast, const Expr& expr, const Selection& rows);
  Operand RunNode(Form form, const Expr& expr, const Selection& rows);

  Column RunConnective(const Expr& expr, bool decisive, const Selection& rows);
  Column RunCase(const Expr& expr, const Selection& rows);
  Column RunCoalesce(const Expr& expr, const Selection& rows);
  Column RunIn(const Expr& expr, const Selection& rows);

  Operand RunOrNull(const Expr& expr, const Selection& rows) const;
  Operand RunLambdaForm(Form form, const Expr& expr, const Selection& rows);
  Column RunLambda(const Expr& lambda, const Positions& rows, std::vector<Column> variables,
                   RowErrors* errors) const;

  const Column& FixedValue(const Expr& expr) const;

  // Where a kernel is to put its errors, which Record then takes.
  RowErrors* KernelErrors() { return errors_ != nullptr ? &kernel_errors_ : nullptr; }
  void Record(const Operand& result, const Selection& rows);
  void Fail(uint32_t row, const SqlError& error);
  Positions SoundPositions(const Selection& rows) const;

  std::span<const Column> columns_;
  std::span<const Column> variables_;  // Of the enclosing lambdas, as Form::kVariable counts them.
  size_t batch_rows_;
  const EvalContext& context_;
  RowErrors* errors_;
  RowErrors kernel_errors_;
  std::vector<bool> failed_;  // By row. Empty until one fails.
};

Column Evaluator::RunWhole(const Expr& expr) {
  const Selection whole(batch_rows_);
  if (failed_.empty()) {
    const Operand result = Run(expr, whole);
    if (failed_.empty()) return Expand(result, batch_rows_);
    Piece sound{.positions = SoundPositions(whole)};
    sound.values = Take(result, sound.positions);
    return Assemble(expr.type, batch_rows_, {&sound, 1});
  }
  const Selection rows = whole.Subset(SoundPositions(whole));
  const Operand result = Run(expr, rows);
  const Positions positions = SoundPositions(rows);
  const Piece sound{rows.Subset(positions).Rows(), Take(result, positions)};
  return Assemble(expr.type, batch_rows_, {&sound, 1});
}

Selection Evaluator::Filter(const Expr& predicate, Selection rows) {
  if (IsForm(predicate, Form::kAnd)) {
    for (const Expr& term : predicate.args) rows = Filter(term, std::move(rows));
    return rows;
  }
  rows = rows.Subset(PositionsOfTrue(Run(predicate, rows), rows.size()));
  if (failed_.empty()) return rows;
  return rows.Subset(SoundPositions(rows));
}

Operand Evaluator::Run(const Expr& expr, const Selection& rows) {
  if (rows.size() == 0) return {ColumnBuilder(expr.type).Finish()};
  return std::visit([&](const auto& node) { return RunNode(node, expr, rows); }, expr.node);
}

Operand Evaluator::RunNode(const ColumnRef& column, const Expr& expr, const Selection& rows) const {
  return {rows.Gather(columns_[column.index]).As(expr.type)};
}

Operand Evaluator::RunNode(const Constant& /*constant*/, const Expr& expr,
                           const Selection& /*rows*/) const {
  return {FixedValue(expr).As(expr.type), true};
}

Operand Evaluator::RunNode(const Parameter& /*parameter*/, const Expr& expr,
                           const Selection& /*rows*/) const {
  return {FixedValue(expr).As(expr.type), true};
}

Operand Evaluator::RunNode(const Call& call, const Expr& expr, const Selection& rows) {
  std::vector<Operand> args;
  args.reserve(expr.args.size());
  for (const Expr& arg : expr.args) args.push_back(Run(arg, rows));

  Operand result;
  result.is_constant = call.function->volatility != Volatility::kVolatile &&
                       std::ranges::all_of(args, &Operand::is_constant);
  result.column = call.function->kernel({
      .args = args,
      .rows = result.is_constant ? 1 : rows.size(),
      .result = expr.type,
      .transaction_start = context_.transaction_start,
      .environment = context_.environment,
      .errors = KernelErrors(),
      .function = call.function,
  });
  Record(result, rows);
  return result;
}

Operand Evaluator::RunNode(const Cast& cast, const Expr& expr, const Selection& rows) {
  Operand result = Run(expr.args[0], rows);
  result.column = CastColumn(result.column, expr.type, cast.is_explicit, KernelErrors());
  Record(result, rows);
  return result;
}

Operand Evaluator::RunNode(Form form, const Expr& expr, const Selection& rows) {
  switch (form) {
    case Form::kAnd:
    case Form::kOr:
      return {RunConnective(expr, /*decisive=*/form == Form::kOr, rows)};
    case Form::kCase:
      return {RunCase(expr, rows)};
    case Form::kCoalesce:
      return {RunCoalesce(expr, rows)};
    case Form::kIn:
      return {RunIn(expr, rows)};
    case Form::kIsNull:
      return {TestIsNull(Run(expr.args[0], rows), rows.size())};
    case Form::kOrNull:
      return RunOrNull(expr, rows);
    case Form::kTransform:
    case Form::kFilter:
    case Form::kReduce:
      return RunLambdaForm(form, expr, rows);
    case Form::kVariable:
      return {rows.Gather(variables_[ConstantValueOf(expr.args[0])->Get<int32_t>()])};
    case Form::kNullIf:
    case Form::kNotDistinct:
      break;
  }
  const Operand left = Run(expr.args[0], rows);
  const Operand right = Run(expr.args[1], rows);
  if (form == Form::kNotDistinct) return {TestNotDistinct(left, right, rows.size())};
  return {NullIfEqual(left, right, rows.size()).As(expr.type)};
}

Column Evaluator::RunConnective(const Expr& expr, bool decisive, const Selection& rows) {
  Connective result(decisive, rows.size());
  for (const Expr& term : expr.args) {
    if (result.pending().empty()) break;
    result.Add(Run(term, rows.Subset(result.pending())));
  }
  return result.Finish();
}

Column Evaluator::RunCase(const Expr& expr, const Selection& rows) {
  std::vector<Piece> pieces;
  Positions pending = FirstPositions(rows.size());
  for (size_t i = 0; i + 1 < expr.args.size() && !pending.empty(); i += 2) {
    const Operand condition = Run(expr.args[i], rows.Subset(pending));
    Positions taken = Extract(pending, PositionsOfTrue(condition, pending.size()));
    if (taken.empty()) continue;
    Operand values = Run(expr.args[i + 1], rows.Subset(taken));
    pieces.push_back({std::move(taken), std::move(values)});
  }
  if (!pending.empty()) {
    Operand values = Run(expr.args.back(), rows.Subset(pending));
    pieces.push_back({std::move(pending), std::move(values)});
  }
  return Assemble(expr.type, rows.size(), pieces);
}

Column Evaluator::RunCoalesce(const Expr& expr, const Selection& rows) {
  std::vector<Piece> pieces;
  Positions pending = FirstPositions(rows.size());
  for (const Expr& arg : expr.args) {
    Operand values = Run(arg, rows.Subset(pending));
    Positions still_null;
    for (size_t i = 0; i < pending.size(); ++i) {
      if (values.IsNull(i)) still_null.push_back(pending[i]);
    }
    pieces.push_back({std::exchange(pending, std::move(still_null)), std::move(values)});
    if (pending.empty()) break;
  }
  return Assemble(expr.type, rows.size(), pieces);
}

// As in PostgreSQL, the constants are tried first and together, and then the others like an OR.
Column Evaluator::RunIn(const Expr& expr, const Selection& rows) {
  const Operand value = Run(expr.args[0], rows);
  std::vector<const Column*> constants;
  std::vector<const Expr*> others;
  for (const Expr& candidate : std::span(expr.args).subspan(1)) {
    if (IsFixed(candidate)) {
      constants.push_back(&FixedValue(candidate));
    } else {
      others.push_back(&candidate);
    }
  }
  if (others.empty()) return TestIsAmong(value, constants, rows.size());

  Connective found(/*decisive=*/true, rows.size());
  found.Add({TestIsAmong(value, constants, rows.size())});
  for (const Expr* other : others) {
    const Positions& pending = found.pending();
    if (pending.empty()) break;
    const Operand candidate = Run(*other, rows.Subset(pending));
    found.Add({TestEqual(Take(value, pending), candidate, pending.size())});
  }
  return found.Finish();
}

Operand Evaluator::RunOrNull(const Expr& expr, const Selection& rows) const {
  RowErrors failures;
  Evaluator inner(columns_, batch_rows_, context_, &failures, variables_);
  Operand result = inner.Run(expr.args[0], rows);
  if (failures.empty()) return result;

  if (context_.forgiven != nullptr) {
    for (RowError& failure : failures) {
      if (failure.error.state() != SqlState::kNullValueNotAllowed)
        context_.forgiven->push_back(std::move(failure));
    }
  }
  Piece sound{.positions = inner.SoundPositions(rows)};
  sound.values = Take(result, sound.positions);
  return {Assemble(expr.type, rows.size(), {&sound, 1})};
}

Operand Evaluator::RunLambdaForm(Form form, const Expr& expr, const Selection& rows) {
  const Lambda lambda = [&](Positions positions, std::vector<Column> variables, RowErrors* errors) {
    for (uint32_t& position : positions) position = rows.RowAt(position);
    return RunLambda(expr.args.back(), positions, std::move(variables), errors);
  };
  const Column arrays = Expand(Run(expr.args[0], rows), rows.size());
  Operand result;
  if (form == Form::kReduce) {
    const Column starts = Expand(Run(expr.args[1], rows), rows.size());
    result.column = ReduceElements(arrays, starts, lambda, KernelErrors());
  } else if (form == Form::kFilter) {
    result.column = FilterElements(arrays, lambda, KernelErrors());
  } else {
    result.column = TransformElements(arrays, expr.type, lambda, KernelErrors());
  }
  Record(result, rows);
  return result;
}

// The lambda gets a batch of its own, in which each of `rows` has the variables at its position.
Column Evaluator::RunLambda(const Expr& lambda, const Positions& rows,
                            std::vector<Column> variables, RowErrors* errors) const {
  std::vector<Column> columns(columns_.size());
  for (const uint32_t index : ColumnsRead(lambda)) columns[index] = columns_[index].Take(rows);
  for (const Column& outer : variables_) variables.push_back(outer.Take(rows));

  RowErrors forgiven;
  EvalContext context = context_;
  context.forgiven = &forgiven;
  Column result = Evaluator(columns, rows.size(), context, errors, variables).RunWhole(lambda);
  if (context_.forgiven != nullptr) {
    for (RowError& failure : forgiven)
      context_.forgiven->push_back({rows[failure.row], std::move(failure.error)});
  }
  return result;
}

const Column& Evaluator::FixedValue(const Expr& expr) const {
  if (const Value* constant = ConstantValueOf(expr)) return constant->column();
  const uint32_t index = std::get<Parameter>(expr.node).index;
  if (index >= context_.parameters.size()) {
    throw SqlError(SqlState::kUndefinedParameter,
                   fmt::format("there is no parameter ${}", index + 1));
  }
  const Value& value = context_.parameters[index];
  const Type given = WithoutModifier(value.type());
  const Type wanted = WithoutModifier(expr.type);
  if (given != wanted && !(IsStringType(given.id) && IsStringType(wanted.id))) {
    throw SqlError(
        SqlState::kDatatypeMismatch,
        fmt::format("type of parameter {} ({}) does not match that when preparing the plan ({})",
                    index + 1, TypeName(given), TypeName(wanted)));
  }
  return value.column();
}

void Evaluator::Record(const Operand& result, const Selection& rows) {
  for (const RowError& failure : kernel_errors_) {
    if (result.is_constant) {
      for (uint32_t i = 0; i < rows.size(); ++i) Fail(rows.RowAt(i), failure.error);
    } else {
      Fail(rows.RowAt(failure.row), failure.error);
    }
  }
  kernel_errors_.clear();
}

void Evaluator::Fail(uint32_t row, const SqlError& error) {
  failed_.resize(batch_rows_);
  if (failed_[row]) return;
  failed_[row] = true;
  errors_->push_back({row, error});
}

Positions Evaluator::SoundPositions(const Selection& rows) const {
  Positions positions;
  for (uint32_t i = 0; i < rows.size(); ++i) {
    if (!failed_[rows.RowAt(i)]) positions.push_back(i);
  }
  return positions;
}

}  // namespace

std::vector<Column> Evaluate(std::span<const Expr> exprs, const Batch& input,
                             const EvalContext& context, RowErrors* errors) {
  Evaluator evaluator(input.columns, input.size(), context, errors);
  std::vector<Column> results;
  results.reserve(exprs.size());
  for (const Expr& expr : exprs) results.push_back(evaluator.RunWhole(expr));
  return results;
}

std::vector<uint32_t> SelectRows(const Expr& predicate, const Batch& input,
                                 const EvalContext& context, RowErrors* errors) {
  Evaluator evaluator(input.columns, input.size(), context, errors);
  return evaluator.Filter(predicate, Selection(input.size())).Rows();
}

Value EvaluateConstant(const Expr& expr, const EvalContext& context) {
  return Value::At(Evaluator({}, 1, context, nullptr).RunWhole(expr), 0);
}

}  // namespace freshet
