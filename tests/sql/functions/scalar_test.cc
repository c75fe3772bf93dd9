// Functions, operators and casts against PostgreSQL 15's answers. An error is "!" and its SQLSTATE.

#include <gtest/gtest.h>

#include "sql/functions/casts.h"
#include "sql/functions/registry.h"
#include "tests/sql/functions/literals.h"

namespace freshet {
namespace {

using enum TypeId;

struct CallCase {
  const char* name;
  std::vector<TypeId> types;
  std::vector<std::string> args;
  const char* expected;
};

std::string Outcome(const Column& result, const RowErrors& errors) {
  return errors.empty() ? TextsOfColumn(result)[0] : "!" + SqlStateCode(errors[0].error.state());
}

void ExpectCalls(const std::vector<CallCase>& cases) {
  for (const CallCase& test : cases) {
    SCOPED_TRACE(test.name + testing::PrintToString(test.args));
    const ScalarFunction* function = BuiltinFunctions().Find(test.name, test.types);
    ASSERT_NE(function, nullptr);
    std::vector<Operand> args;
    args.reserve(test.args.size());
    for (size_t i = 0; i < test.args.size(); ++i)
      args.push_back({ColumnFromTexts(test.types[i], {test.args[i]})});
    RowErrors errors;
    const Column result =
        function->kernel({.args = args, .rows = 1, .result = function->result, .errors = &errors});
    EXPECT_EQ(Outcome(result, errors), test.expected);
  }
}

TEST(ScalarFunctionTest, Numbers) {
  ExpectCalls({
      {"+", {kInt16, kInt16}, {"32767", "1"}, "!22003"},
      {"*", {kInt64, kInt64}, {"4294967296", "2147483648"}, "!22003"},
      {"-", {kInt32}, {"-2147483648"}, "!22003"},
      {"/", {kInt32, kInt32}, {"-7", "2"}, "-3"},
      {"/", {kInt32, kInt32}, {"1", "0"}, "!22012"},
      {"/", {kInt32, kInt32}, {"NULL", "0"}, "NULL"},
      {"/", {kInt64, kInt64}, {"-9223372036854775808", "-1"}, "!22003"},
      {"%", {kInt64, kInt64}, {"-9223372036854775808", "-1"}, "0"},
      {"<<", {kInt32, kInt32}, {"1", "33"}, "2"},
      {"*", {kFloat32, kFloat32}, {"3e38", "2"}, "!22003"},
      {"*", {kFloat64, kFloat64}, {"1e-200", "1e-200"}, "!22003"},
      {"/", {kFloat64, kFloat64}, {"NaN", "0"}, "NaN"},
      {"/", {kNumeric, kNumeric}, {"1", "3"}, "0.33333333333333333333"},
      {"round", {kFloat64}, {"2.5"}, "2"},
      {"round", {kNumeric}, {"2.5"}, "3"},
      {"sqrt", {kNumeric}, {"2"}, "1.414213562373095"},
      {"sqrt", {kFloat64}, {"-1"}, "!2201F"},
      {"^", {kNumeric, kNumeric}, {"1.5", "-2"}, "0.4444444444444444"},
      {"^", {kFloat64, kFloat64}, {"-8", "0.5"}, "!2201F"},
  });
}

TEST(ScalarFunctionTest, RefusesWhatItDoesNotCompute) {
  ExpectCalls({
      {"^", {kNumeric, kNumeric}, {"2", "1000000"}, "!22003"},
      {"substring", {kText, kText}, {"aa", "(a)\\1"}, "!0A000"},
      {"repeat", {kText, kInt32}, {"ab", "200000000"}, "!54000"},
      {"lpad", {kText, kInt32}, {"ab", "2147483647"}, "!54000"},
  });
}

TEST(ScalarFunctionTest, Comparisons) {
  ExpectCalls({
      {">", {kFloat64, kFloat64}, {"NaN", "Infinity"}, "t"},
      {"=", {kNumeric, kNumeric}, {"2.5", "2.50"}, "t"},
      {"=", {kInterval, kInterval}, {"1 mon", "30 days"}, "t"},
      {"<=", {kText, kText}, {"é", "z"}, "f"},
      {"<>", {kText, kText}, {"NULL", "z"}, "NULL"},
      {"greatest", {kInt32, kInt32}, {"NULL", "-1"}, "-1"},
      {"least", {kText, kText}, {"NULL", "NULL"}, "NULL"},
  });
}

TEST(ScalarFunctionTest, Strings) {
  ExpectCalls({
      {"upper", {kText}, {"Zoë"}, "ZOë"},
      {"right", {kText, kInt32}, {"héllo", "-2"}, "llo"},
      {"left", {kText, kInt32}, {"héllo", "-2"}, "hél"},
      {"substr", {kText, kInt32, kInt32}, {"héllo", "0", "3"}, "hé"},
      {"substr", {kText, kInt32, kInt32}, {"héllo", "1", "-1"}, "!22011"},
      {"strpos", {kText, kText}, {"héllo", "l"}, "3"},
      {"btrim", {kText, kText}, {"éèaèé", "é"}, "èaè"},
      {"replace", {kText, kText, kText}, {"aaa", "aa", "b"}, "ba"},
      {"split_part", {kText, kText, kInt32}, {"a,b,,c", ",", "-3"}, "b"},
      {"lpad", {kText, kInt32, kText}, {"x", "4", "éy"}, "éyéx"},
      {"ascii", {kText}, {"€"}, "8364"},
      {"~~", {kText, kText}, {"héllo", "h_l%o"}, "t"},
      {"~~", {kText, kText}, {"abcabd", "%ab_"}, "t"},
      {"~~", {kText, kText}, {"50x", "50\\%"}, "f"},
      {"~~", {kText, kText}, {"ab", "a\\"}, "!22025"},
      {"~~*", {kText, kText}, {"Hello", "hEL%"}, "t"},
      {"like_escape", {kText, kText}, {"#%\\", "#"}, R"(\%\\)"},
  });
}

TEST(ScalarFunctionTest, Times) {
  ExpectCalls({
      {"+", {kDate, kInterval}, {"2024-01-31", "1 mon"}, "2024-02-29 00:00:00"},
      {"-", {kDate, kDate}, {"2024-03-01", "2024-02-01"}, "29"},
      {"-", {kTimestampTz, kTimestampTz}, {"2024-01-03", "2024-01-01 12:00"}, "1 day 12:00:00"},
      {"extract", {kText, kDate}, {"week", "2021-01-03"}, "53"},
      {"extract", {kText, kDate}, {"hour", "2021-01-03"}, "!0A000"},
      {"extract", {kText, kDate}, {"century", "0001-01-01 BC"}, "-1"},
      {"extract", {kText, kTimestamp}, {"epoch", "1970-01-01 00:00:01.5"}, "1.500000"},
      {"extract", {kText, kTimestamp}, {"day", "infinity"}, "NULL"},
      {"extract", {kText, kInterval}, {"epoch", "1 year"}, "31557600.000000"},
      {"date_part", {kText, kTimestamp}, {"Milliseconds", "2024-01-01 00:00:01.5"}, "1500"},
      {"date_trunc", {kText, kTimestamp}, {"hour", "1999-12-31 23:59"}, "1999-12-31 23:00:00"},
      {"date_trunc", {kText, kTimestampTz}, {"quarter", "2024-06-30"}, "2024-04-01 00:00:00+00"},
      {"date_trunc", {kText, kInterval}, {"fortnight", "1 day"}, "!22023"},
  });
}

TEST(CastTest, ConvertsAndFits) {
  struct CastCase {
    Type from;
    std::string value;
    Type to;
    bool is_explicit;
    const char* expected;
  };
  const std::vector<CastCase> cases = {
      {kFloat64, "2.5", kInt32, false, "2"},
      {kNumeric, "2.5", kInt32, false, "3"},
      {kFloat32, "2147483648", kInt32, false, "!22003"},
      {kFloat64, "NaN", kInt64, false, "!22003"},
      {kFloat64, "1e300", kFloat32, false, "!22003"},
      {kInt32, "40000", kInt16, false, "!22003"},
      {kInt32, "99", NumericType(3, 1), false, "99.0"},
      {kNumeric, "99.96", NumericType(3, 1), false, "!22003"},
      {kBool, "t", kText, false, "true"},
      {kText, "1.5", kInt32, true, "!22P02"},
      {kText, "héllo", VarcharType(2), true, "hé"},
      {kInt32, "123", VarcharType(2), false, "!22001"},
      {kTimestampTz, "1999-12-31 23:00", kDate, false, "1999-12-31"},
      {kText, "2024-01-01 00:00:00.5", TimestampType(kTimestamp, 0), true, "2024-01-01 00:00:01"},
  };
  for (const CastCase& test : cases) {
    SCOPED_TRACE(test.value + " to " + TypeName(test.to));
    RowErrors errors;
    const Column input = ColumnFromTexts(test.from, {test.value});
    const Column result = CastColumn(input, test.to, test.is_explicit, &errors);
    EXPECT_EQ(Outcome(result, errors), test.expected);
    EXPECT_EQ(result.type(), test.to);
    EXPECT_TRUE(errors.empty() || CastCanFail(test.from, test.to, test.is_explicit));
  }
}

TEST(CastTest, HasPostgresContexts) {
  EXPECT_EQ(FindCast(kInt64, kFloat32), CastContext::kImplicit);
  EXPECT_EQ(FindCast(kFloat32, kNumeric), CastContext::kAssignment);
  EXPECT_EQ(FindCast(kDate, kTimestampTz), CastContext::kImplicit);
  EXPECT_EQ(FindCast(kInterval, kVarchar), CastContext::kAssignment);
  EXPECT_EQ(FindCast(kText, kInt32), CastContext::kExplicit);
  EXPECT_EQ(FindCast(kInt32, kBool), CastContext::kExplicit);
  EXPECT_EQ(FindCast(kInt64, kBool), std::nullopt);
  EXPECT_EQ(FindCast(kDate, kInt32), std::nullopt);
}

}  // namespace
}  // namespace freshet
