// The stored forms: their exact bytes, their round trips, and the order of keys.
#include "sql/types/encoding.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "sql/types/binary_format.h"
#include "sql/types/compare.h"
#include "sql/types/value_order.h"
#include "tests/sql/types/outcome.h"

namespace freshet {
namespace {

struct Samples {
  Type type;
  std::vector<std::string> texts;
};

// Few values of each type, so that rows collide, at the edges of what the encodings tell apart.
std::vector<Samples> AllSamples() {
  Samples integers = {TypeId::kInt64, {"-9223372036854775808", "9223372036854775807"}};
  for (int shift = 0; shift < 64; shift += 8) {
    const int64_t power = int64_t{1} << shift;
    for (const int64_t value : {power - 1, power, -power, -power - 1})
      integers.texts.push_back(std::to_string(value));
  }
  return {
      integers,
      {TypeId::kBool, {"t", "f"}},
      {TypeId::kInt16, {"-32768", "-1", "0", "255", "32767"}},
      {TypeId::kInt32, {"-2147483648", "0", "65536", "2147483647"}},
      {TypeId::kFloat32, {"NaN", "-NaN", "-inf", "-0", "0", "1e-45", "1.5"}},
      {TypeId::kFloat64, {"NaN", "inf", "-inf", "-0", "0", "-5e-324", "1.5", "-1.5"}},
      {TypeId::kNumeric,
       {"NaN",
        "inf",
        "-inf",
        "0",
        "0.00",
        "2.5",
        "2.50",
        "2.5000000000000000000000",
        "25",
        "-2.5",
        "-2.51",
        "9",
        "10",
        "999999999999999999",
        "1e18",
        "1000000000000000001",
        "1e-300",
        "-1e300",
        "2.5000000000000000000000000000000000000000000",
        "2.5000000000000000000000000000000000000000001",
        "-2.5000000000000000000000000000000000000000001"}},
      {NumericType(50, 2), {"0", "1", "-1.5", "100", "1e45", "NaN"}},
      {TypeId::kText, {"", "a", "a\x01", "ab", "é", std::string(200, 'x')}},
      {TypeId::kDate, {"-infinity", "1999-12-31", "2000-01-01", "infinity"}},
      {TypeId::kTimestamp, {"-infinity", "epoch", "2024-03-01 10:00:00.5", "infinity"}},
      {TypeId::kInterval,
       {"0", "1 mon", "30 days", "720 hours", "-1 us", "1 day -24 hours",
        "2147483647 mons 2147483647 days 9223372036854775807 us",
        "-2147483648 mons -2147483648 days -9223372036854775807 us"}},
      {TypeId::kTime, {"00:00", "12:30:00.5", "24:00"}},
      {EnumType({"low", "high"}, {.name = "level"}), {"low", "high"}},
      {TypeId::kChar, {"", " ", "a", "a  ", "a\t", "a b"}},
      {CharType(3), {"", "a", "a\t", "é b"}},
      {TypeId::kBytea, {"", "\\x00", "\\x0000", "\\x00ff", "\\x01", "\\xff"}},
      {TypeId::kUuid, {std::string(32, '0'), std::string(32, 'f')}},
      {TypeId::kJson, {"1", " 1", "{}"}},
      {TypeId::kJsonb,
       {"null", "[]", "[[]]", "[null]", "[0, 0]", "1", "1.0", "true", "false", R"("")", "{}",
        R"({"b": 1, "aa": []})", R"({"c": 1, "d": 1})", R"({"b": 1.0, "aa": []})"}},
      {ArrayType(TypeId::kInt32),
       {"{}", "{1}", "{1,2}", "{1,NULL}", "{NULL}", "{{1,2}}", "{{1},{2}}", "[0:1]={1,2}"}},
      {ArrayType(NumericType(5, 2)), {"{1}", "{1.5,NaN}", "{0,-1}"}},
      {ArrayType(ArrayType(TypeId::kText)), {"{}", R"({"{}"})", R"({"{a}","{a,b}"})"}},
      {RecordType({{"a", TypeId::kFloat64}, {"b", TypeId::kBytea}}),
       {"(,)", "(0,)", "(-0,)", R"((0,""))", "(NaN,a)"}},
      {MapType(TypeId::kText, TypeId::kInt64), {"{}", "{a=>1}", "{b=>2,a=>1}", "{a=>NULL}"}},
  };
}

std::vector<std::string_view> Views(const ByteRows& rows) {
  std::vector<std::string_view> views(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) views[row] = rows[row];
  return views;
}

std::vector<Type> TypesOf(std::span<const Column> columns) {
  std::vector<Type> types(columns.size());
  std::ranges::transform(columns, types.begin(), &Column::type);
  return types;
}

std::vector<std::string> Printed(const Column& column) {
  std::vector<std::string> texts(column.size());
  for (size_t row = 0; row < column.size(); ++row) {
    if (column.IsNull(row)) {
      texts[row] = "NULL";
    } else {
      AppendText(column, row, texts[row]);
    }
  }
  return texts;
}

int CompareInOrder(const Column& column, size_t left, size_t right, SortOrder order) {
  if (column.IsNull(left) || column.IsNull(right))
    return Compare(column.IsNull(left), column.IsNull(right)) * (order.nulls_first ? -1 : 1);
  const int ascending = CompareRows(column, left, column, right);
  return order.descending ? -ascending : ascending;
}

class EncodingPropertyTest : public testing::TestWithParam<uint64_t> {
 protected:
  static constexpr size_t kRows = 70;

  EncodingPropertyTest() : random_(GetParam()) {
    std::vector<Samples> all = AllSamples();
    std::ranges::shuffle(all, random_);
    for (const Samples& samples : all) {
      const bool nullable = Flip();
      ColumnBuilder builder(samples.type);
      for (size_t row = 0; row < kRows; ++row) {
        if (nullable && random_() % 5 == 0) {
          builder.AppendNull();
        } else {
          ParseText(samples.texts[random_() % samples.texts.size()], builder);
        }
      }
      columns_.push_back(builder.Finish());
    }
  }

  bool Flip() { return random_() % 2 == 0; }

  std::mt19937_64 random_;
  std::vector<Column> columns_;
};

TEST_P(EncodingPropertyTest, KeysSortAsSqlDoes) {
  for (size_t first = 0; first + 1 < columns_.size(); ++first) {
    const std::span<const Column> pair = std::span(columns_).subspan(first, 2);
    const SortOrder orders[] = {{Flip(), Flip()}, {Flip(), Flip()}};
    const ByteRows keys = EncodeKeys(pair, kRows, orders);
    for (size_t left = 0; left < kRows; ++left) {
      for (size_t right = 0; right < left; ++right) {
        int expected = CompareInOrder(pair[0], left, right, orders[0]);
        if (expected == 0) expected = CompareInOrder(pair[1], left, right, orders[1]);
        ASSERT_EQ(Compare(keys[left], keys[right]), expected)
            << DescribeRow(pair, left) << " and " << DescribeRow(pair, right);
        ASSERT_EQ(keys[left].starts_with(keys[right]), expected == 0);
      }
    }
  }
}

TEST_P(EncodingPropertyTest, KeysDecodeToEqualValues) {
  const ByteRows keys = EncodeKeys(columns_, kRows);
  const std::vector<Column> decoded = DecodeKeys(Views(keys), TypesOf(columns_));
  EXPECT_EQ(Views(EncodeKeys(decoded, kRows)), Views(keys));
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (HasSeveralForms(columns_[i].type())) continue;
    EXPECT_EQ(Printed(decoded[i]), Printed(columns_[i]));
  }
}

TEST_P(EncodingPropertyTest, RowsAndChunksKeepWrittenForms) {
  std::vector<uint32_t> wanted(columns_.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  std::ranges::shuffle(wanted, random_);
  wanted.resize(1 + random_() % wanted.size());
  wanted.push_back(wanted.front());

  Batch batch = {columns_, std::vector<int64_t>(kRows, 1)};
  if (Flip()) batch.weights[3] = -300;
  const std::vector<Type> types = TypesOf(columns_);
  const std::vector<Column> from_rows =
      DecodeRows(Views(EncodeRows(columns_, kRows)), types, wanted);
  const Batch from_chunk = DecodeChunk(EncodeChunk(batch), types, wanted);
  EXPECT_EQ(from_chunk.weights, batch.weights);
  for (size_t i = 0; i < wanted.size(); ++i) {
    EXPECT_EQ(Printed(from_rows[i]), Printed(columns_[wanted[i]]));
    EXPECT_EQ(Printed(from_chunk.columns[i]), Printed(columns_[wanted[i]]));
  }
}

TEST_P(EncodingPropertyTest, BinaryFormsReadBack) {
  for (const Column& column : columns_) {
    if (column.IsNull(0)) continue;
    std::string bytes;
    AppendBinary(column, 0, bytes);
    EXPECT_EQ(ParseBinary(bytes, column.type()), Value::At(column, 0)) << Printed(column)[0];
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, EncodingPropertyTest, testing::Range<uint64_t>(0, 8));

TEST(EncodingTest, TakesNoColumnsAndNoRows) {
  EXPECT_EQ(Views(EncodeKeys({}, 2)), (std::vector<std::string_view>{"", ""}));
  EXPECT_EQ(HexOf(EncodeRows({}, 2)[1]), "00");
  EXPECT_EQ(DecodeChunk(EncodeChunk({.weights = {1, 1}}), {}, {}).size(), 2U);

  const Batch empty = {.columns = {ColumnBuilder(TypeId::kText).Finish()}};
  const std::vector<Type> types = TypesOf(empty.columns);
  const uint32_t wanted[] = {0};
  EXPECT_EQ(DecodeKeys(Views(EncodeKeys(empty.columns, 0)), types).at(0).size(), 0U);
  EXPECT_EQ(DecodeRows(Views(EncodeRows(empty.columns, 0)), types).at(0).size(), 0U);
  EXPECT_EQ(DecodeChunk(EncodeChunk(empty), types, wanted).columns.at(0).size(), 0U);
}

// Data directories hold these bytes. A change here needs a new format version.
TEST(EncodingTest, ValuesKeepTheirStoredBytes) {
  const struct {
    Type type;
    const char* text;
    const char* key;
    const char* row;
  } cases[] = {
      {TypeId::kBool, "t", "8101", "0001"},
      {TypeId::kInt16, "0", "80", "0000"},
      {TypeId::kInt32, "-300", "7dfed4", "00d704"},
      {TypeId::kInt64, "66051", "83010203", "00868808"},
      {TypeId::kFloat32, "1.5", "843fc00000", "000000c03f"},
      {TypeId::kFloat64, "-NaN", "887ff8000000000000", "00000000000000f87f"},
      {TypeId::kNumeric, "2.50", "04810106f05b59d3b20000", "0010f403"},
      {TypeId::kNumeric, "-2.5", "027efef90fa4a62c4dffff", "000831"},
      {TypeId::kNumeric, "1e19", "04811402c68af0bb140000", "00010000e8890423c78a0000000000000000"},
      {TypeId::kNumeric, "NaN", "06", "0004"},
      {TypeId::kText, "ab", "01616200", "00026162"},
      {TypeId::kVarchar, "ab", "01616200", "00026162"},
      {TypeId::kDate, "1999-12-31", "7f", "0001"},
      {TypeId::kTimestamp, "2000-01-01 00:00:01", "830f4240", "0040420f0000000000"},
      {TypeId::kInterval, "1 mon 2 days 3 us", "81208103", "00020406"},
      {TypeId::kTime, "00:00:00.000001", "8101", "0002"},
      {CharType(2), "a", "016100", "00026120"},
      {TypeId::kBytea, "\\x0061", "0100ff610000", "00020061"},
      {TypeId::kJsonb, R"({"a": true})", "078101016100058101",
       "0012050100020000000100000003000000610301"},
      {ArrayType(TypeId::kInt16), "{1,NULL}", "018101ff00810181028101",
       "00170102000000010000000200000002000000020000800100"},
  };
  for (const auto& test : cases) {
    const Column columns[] = {ParseText(test.text, test.type).column()};
    EXPECT_EQ(HexOf(EncodeKeys(columns, 1)[0]), test.key) << test.text;
    EXPECT_EQ(HexOf(EncodeRows(columns, 1)[0]), test.row) << test.text;
  }
}

TEST(EncodingTest, NullsAndWeightsKeepTheirStoredBytes) {
  const Batch batch = {{Value::Text("a").column(), Value::Null(TypeId::kInt32).column()}, {-1}};
  const SortOrder reversed[] = {{.descending = true}, {.nulls_first = true}};
  EXPECT_EQ(HexOf(EncodeKeys(batch.columns, 1)[0]), "016100ff");
  EXPECT_EQ(HexOf(EncodeKeys(batch.columns, 1, reversed)[0]), "fe9eff00");
  EXPECT_EQ(HexOf(EncodeRows(batch.columns, 1)[0]), "020161");
  EXPECT_EQ(HexOf(EncodeChunk(batch)), "01010103000161020101");
}

}  // namespace
}  // namespace freshet
