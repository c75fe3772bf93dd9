#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/expr/evaluate.h"
#include "sql/expr/print.h"
#include "tests/sql/functions/literals.h"

namespace freshet {
namespace {

using Texts = std::vector<std::string>;
using Rows = std::vector<uint32_t>;

Expr Int(int32_t value) { return MakeConstant(Value::Of(TypeId::kInt32, value)); }
Expr X() { return MakeColumn(0, TypeId::kInt32); }
Expr Y() { return MakeColumn(1, TypeId::kInt32); }

Batch BatchOf(const Texts& xs, const Texts& ys) {
  return {{ColumnFromTexts(TypeId::kInt32, xs), ColumnFromTexts(TypeId::kInt32, ys)},
          std::vector<int64_t>(xs.size(), 1)};
}

// A failing row's outcome is "!" and its SQLSTATE.
Texts Outcomes(const Expr& expr, const Batch& batch) {
  RowErrors errors;
  Texts outcomes = TextsOfColumn(Evaluate({&expr, 1}, batch, {}, &errors)[0]);
  for (const RowError& failure : errors) {
    EXPECT_EQ(outcomes[failure.row], "NULL");
    outcomes[failure.row] = "!" + SqlStateCode(failure.error.state());
  }
  return outcomes;
}

// Draws expressions of integers and booleans, some of which divide by zero or overflow.
class ExprGenerator {
 public:
  explicit ExprGenerator(uint64_t seed) : random_(seed) {}

  std::string Literal() {
    const Texts literals = {"NULL", "0", "1", "2", "-1", "2147483647"};
    return literals[random_() % literals.size()];
  }

  Expr Number(int depth) {
    switch (random_() % (depth == 0 ? 3 : 8)) {
      case 0:
        return X();
      case 1:
        return Y();
      case 2:
        return MakeConstant(Value::At(ColumnFromTexts(TypeId::kInt32, {Literal()}), 0));
      case 3:
        return MakeCall("+", Numbers(2, depth));
      case 4:
        return MakeCall("/", Numbers(2, depth));
      case 5:
        return MakeForm(Form::kCoalesce, Numbers(3, depth));
      case 6:
        return MakeForm(Form::kNullIf, Numbers(2, depth));
      default:
        return MakeForm(Form::kCase, {Condition(depth - 1), Number(depth - 1), Condition(depth - 1),
                                      Number(depth - 1), Number(depth - 1)});
    }
  }

  Expr Condition(int depth) {
    switch (depth == 0 ? 0 : random_() % 6) {
      case 0:
        return MakeCall("<", Numbers(2, depth));
      case 1:
        return MakeAnd({Condition(depth - 1), Condition(depth - 1)});
      case 2:
        return MakeOr({Condition(depth - 1), Condition(depth - 1)});
      case 3:
        return MakeIsNull(Number(depth - 1));
      case 4:
        return MakeForm(Form::kIn, Numbers(4, depth));
      default:
        return MakeForm(Form::kNotDistinct, Numbers(2, depth));
    }
  }

 private:
  std::vector<Expr> Numbers(size_t count, int depth) {
    std::vector<Expr> numbers(count);
    for (Expr& number : numbers) number = Number(std::max(depth - 1, 0));
    return numbers;
  }

  std::mt19937_64 random_;
};

// Throwing, on a batch of one row, takes none of the paths that keep failed rows apart.
std::string OutcomeAlone(const Expr& expr, const Batch& batch, uint32_t row) {
  try {
    return TextsOfColumn(Evaluate({&expr, 1}, batch.Take(Rows{row}), {})[0])[0];
  } catch (const SqlError& error) {
    return "!" + SqlStateCode(error.state());
  }
}

TEST(EvaluateTest, RowsDoNotAffectEachOtherAndFoldingKeepsValues) {
  ExprGenerator generator(/*seed=*/11);
  Texts xs(70);
  Texts ys(70);
  for (std::string& x : xs) x = generator.Literal();
  for (std::string& y : ys) y = generator.Literal();
  const Batch batch = BatchOf(xs, ys);
  for (int round = 0; round < 300; ++round) {
    const Expr expr = round % 2 == 0 ? generator.Number(3) : generator.Condition(3);
    SCOPED_TRACE(ToString(expr));
    const Texts outcomes = Outcomes(expr, batch);
    const Texts folded = Outcomes(FoldConstants(expr), batch);
    for (uint32_t row = 0; row < batch.size(); ++row) {
      ASSERT_EQ(outcomes[row], OutcomeAlone(expr, batch, row)) << "row " << row;
      const bool failed = outcomes[row].starts_with('!');
      ASSERT_TRUE(failed ? CanFail(expr) : folded[row] == outcomes[row]) << "row " << row;
    }
  }
}

TEST(EvaluateTest, FormsFollowThreeValuedLogic) {
  const Batch batch = BatchOf({"0", "1", "NULL", "NULL", "NULL"}, {"0", "0", "0", "1", "NULL"});
  const Expr x = MakeCast(X(), TypeId::kBool, true);
  const Expr y = MakeCast(Y(), TypeId::kBool, true);
  const Expr null = MakeNull(TypeId::kInt32);
  const std::vector<std::pair<Expr, Texts>> cases = {
      {MakeAnd({x, y}), {"f", "f", "f", "NULL", "NULL"}},
      {MakeOr({x, y}), {"f", "t", "NULL", "t", "NULL"}},
      {MakeIsNull(Y()), {"f", "f", "f", "f", "t"}},
      {MakeForm(Form::kIn, {Y(), Int(1), null}), {"NULL", "NULL", "NULL", "t", "NULL"}},
      {MakeForm(Form::kIn, {Y(), X(), Int(1)}), {"t", "f", "NULL", "t", "NULL"}},
      {MakeForm(Form::kNotDistinct, {X(), Y()}), {"t", "f", "f", "f", "t"}},
      {MakeForm(Form::kNullIf, {Y(), X()}), {"NULL", "0", "0", "1", "NULL"}},
      {MakeForm(Form::kCoalesce, {X(), Y(), Int(9)}), {"0", "1", "0", "1", "9"}},
      {MakeForm(Form::kCase, {x, Int(7), y, null, Y()}), {"0", "7", "0", "NULL", "NULL"}},
  };
  for (const auto& [expr, expected] : cases)
    EXPECT_EQ(Outcomes(expr, batch), expected) << ToString(expr);
}

TEST(EvaluateTest, GuardsKeepRowsFromWhatWouldFail) {
  const Batch batch = BatchOf({"6", "6", "6"}, {"2", "0", "NULL"});
  const Expr quotient = MakeCall("/", X(), Y());
  const Expr nonzero = MakeCall("<>", Y(), Int(0));
  EXPECT_EQ(Outcomes(quotient, batch), (Texts{"3", "!22012", "NULL"}));
  EXPECT_EQ(Outcomes(MakeForm(Form::kCase, {nonzero, quotient, Int(0)}), batch),
            (Texts{"3", "0", "0"}));
  EXPECT_EQ(SelectRows(MakeAnd({nonzero, MakeCall(">", quotient, Int(1))}), batch, {}), Rows{0});
  EXPECT_EQ(Outcomes(MakeCall("/", Int(1), Int(0)), BatchOf({}, {})), Texts{});
}

TEST(EvaluateTest, FailedRowIsReportedOnceAndGoesNoFurther) {
  const Batch batch = BatchOf({"6", "6"}, {"0", "2"});
  const Expr quotient = MakeCall("/", X(), Y());
  RowErrors errors;
  const std::vector<Column> results =
      Evaluate(std::vector<Expr>{quotient, quotient, X()}, batch, {}, &errors);
  EXPECT_EQ(errors.size(), 1);
  EXPECT_EQ(TextsOfColumn(results[2]), (Texts{"NULL", "6"}));
  EXPECT_EQ(SelectRows(MakeIsNull(quotient), batch, {}, &errors), Rows{});
  EXPECT_EQ(errors.size(), 2);
}

TEST(EvaluateTest, SearchesLongLists) {
  std::vector<Expr> args = {X()};
  for (int32_t candidate = 9000; candidate > 0; candidate -= 3) args.push_back(Int(candidate));
  const Texts xs = {"0", "1", "2", "3", "4", "5", "6", "NULL", "9000", "9003"};
  EXPECT_EQ(SelectRows(MakeForm(Form::kIn, args), BatchOf(xs, xs), {}), (Rows{3, 6, 8}));
}

TEST(EvaluateTest, ReadsItsContext) {
  const std::vector<Value> parameters = {Value::Of<int32_t>(TypeId::kInt32, 41)};
  const EvalContext context{parameters, TimestampTz{5}};
  const Expr sum = MakeCall("+", MakeParameter(0, TypeId::kInt32), Int(1));
  EXPECT_EQ(EvaluateConstant(sum, context).Get<int32_t>(), 42);
  EXPECT_EQ(EvaluateConstant(MakeCall("now", std::vector<Expr>()), context).Get<int64_t>(), 5);
  EXPECT_THROW(EvaluateConstant(MakeParameter(1, TypeId::kInt32), context), SqlError);
  EXPECT_THROW(EvaluateConstant(MakeParameter(0, TypeId::kInt64), context), SqlError);

  const Texts draws = Outcomes(MakeCall("random", std::vector<Expr>()), BatchOf({"0", "0"}, {}));
  EXPECT_NE(draws[0], draws[1]);
}

TEST(AnalyzeTest, KnowsWhatCannotFail) {
  const Expr wide = MakeCast(X(), TypeId::kInt64);
  EXPECT_FALSE(CanFail(MakeCall("%", wide, MakeCast(Int(123), TypeId::kInt64))));
  EXPECT_FALSE(CanFail(MakeCall("<", MakeCall("/", X(), Int(2)), Y())));
  EXPECT_FALSE(CanFail(MakeCast(X(), NumericType(12, 2))));
  EXPECT_TRUE(CanFail(MakeCast(X(), NumericType(11, 2))));
  EXPECT_TRUE(CanFail(MakeCall("/", X(), Int(-1))));
  EXPECT_TRUE(CanFail(MakeCall("%", X(), Y())));
  EXPECT_TRUE(CanFail(MakeCast(wide, TypeId::kInt32)));
}

TEST(AnalyzeTest, FoldsAllButWhatFailsOrVaries) {
  const Texts names = {"x", "y"};
  const Expr positive = MakeCall(">", X(), MakeCall("-", Int(1), Int(1)));
  const Expr failing = MakeCall("/", Int(1), Int(0));
  const std::vector<std::pair<Expr, std::string>> cases = {
      {MakeAnd({MakeBool(true), positive}), "(x > 0)"},
      {MakeOr({positive, MakeBool(true)}), "true"},
      {MakeForm(Form::kCase, {positive, failing, Y()}),
       "CASE WHEN (x > 0) THEN (1 / 0) ELSE y END"},
      {MakeForm(Form::kCase, {MakeBool(false), failing, Y()}), "y"},
      {MakeForm(Form::kCoalesce, {MakeNull(TypeId::kInt32), X(), Int(1), Y()}), "COALESCE(x, 1)"},
      {MakeCall("+", X(), MakeNull(TypeId::kInt32)), "NULL"},
      {MakeCast(Int(7), TypeId::kText), "'7'"},
      {MakeCall("now", std::vector<Expr>()), "now()"},
  };
  for (const auto& [expr, expected] : cases)
    EXPECT_EQ(ToString(FoldConstants(expr), names), expected);
}

TEST(AnalyzeTest, RewritesColumns) {
  const Expr sum = MakeCall("+", Y(), MakeCall("*", X(), Y()));
  EXPECT_EQ(ColumnsRead(sum), (Rows{0, 1}));
  EXPECT_EQ(ToString(RemapColumns(sum, Rows{5, 0})), "(#0 + (#5 * #0))");
  EXPECT_EQ(ToString(SubstituteColumns(sum, std::vector<Expr>{Int(2), X()})), "(#0 + (2 * #0))");
  const Expr term = MakeIsNull(X());
  EXPECT_EQ(SplitConjuncts(MakeAnd({term, MakeBool(true), MakeAnd({term, term})})).size(), 3);
}

}  // namespace
}  // namespace freshet
