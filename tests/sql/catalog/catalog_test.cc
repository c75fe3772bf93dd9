#include "sql/catalog/catalog.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/explain.h"
#include "sql/plan/expressions.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

AddRelation Added(uint32_t id, RelationKind kind, std::string name,
                  std::vector<RelationId> depends_on = {}) {
  return {std::make_shared<const Relation>(Relation{.id = RelationId{id},
                                                    .kind = kind,
                                                    .name = std::move(name),
                                                    .depends_on = std::move(depends_on)})};
}

template <typename Action>
SqlError ErrorOf(const Action& action) {
  try {
    action();
  } catch (const SqlError& error) {
    return error;
  }
  return {SqlState::kSuccess, "no error"};
}

class CatalogTest : public testing::Test {
 protected:
  void SetUp() override {
    catalog_.Apply(Added(20000, RelationKind::kTable, "t"));
    catalog_.Apply(Added(20001, RelationKind::kTable, "other"));
    catalog_.Apply(
        Added(20002, RelationKind::kMaterializedView, "m", {RelationId{20001}, RelationId{20000}}));
    catalog_.Apply(Added(20003, RelationKind::kView, "Top", {RelationId{20002}}));
  }

  SqlError Refusal(const CatalogChange& change) {
    return ErrorOf([&] { catalog_.Apply(change); });
  }

  Catalog catalog_;
};

TEST_F(CatalogTest, RefusesWhatWouldBreakIt) {
  EXPECT_EQ(Refusal(Added(20004, RelationKind::kView, "t")).message(),
            "relation \"t\" already exists");
  EXPECT_EQ(Refusal(Added(20005, RelationKind::kView, "v", {RelationId{20004}})).state(),
            SqlState::kUndefinedTable);
  EXPECT_EQ(catalog_.Find("public", "v"), nullptr);
  EXPECT_EQ(Refusal(RemoveRelation{RelationId{20004}}).state(), SqlState::kUndefinedTable);
  EXPECT_EQ(Refusal(RemoveRelation{catalog_.Find("freshet", "errors")->id}).state(),
            SqlState::kInsufficientPrivilege);
}

TEST_F(CatalogTest, NamesTheDependents) {
  const SqlError error = Refusal(RemoveRelation{RelationId{20000}});
  EXPECT_EQ(error.state(), SqlState::kDependentObjectsStillExist);
  EXPECT_EQ(error.message(), "cannot drop table t because other objects depend on it");
  EXPECT_EQ(error.detail(),
            "materialized view m depends on table t\n"
            "view \"Top\" depends on materialized view m");
}

TEST_F(CatalogTest, DependentsComeInDroppingOrder) {
  const Catalog before = catalog_;
  for (const RelationPtr& dependent : catalog_.Dependents(RelationId{20000}))
    catalog_.Apply(RemoveRelation{dependent->id});
  catalog_.Apply(RemoveRelation{RelationId{20000}});
  EXPECT_EQ(catalog_.Find("public", "t"), nullptr);
  EXPECT_NE(catalog_.Find("public", "other"), nullptr);
  EXPECT_NE(before.Find("public", "Top"), nullptr);
}

// Has every field, and every kind of plan node and expression.
Relation SampleRelation() {
  const Expr one = MakeConstant(Value::Of<int32_t>(TypeId::kInt32, 1));
  const Expr price = MakeConstant(ParseText("2.50", NumericType(6, 2)));
  Relation relation{.id = RelationId{20001},
                    .kind = RelationKind::kMaterializedView,
                    .name = "v",
                    .columns = {{"k", TypeId::kInt32, true, price, true}},
                    .layout = {Arrangement::kKeyed, {TypeId::kInt32}, {0}, true},
                    .sql = "q",
                    .depends_on = {RelationId{20000}},
                    .options = {{"a", "b"}},
                    .start = {{2, 300}}};
  Plan scan = MakeScan(relation);
  std::get<Scan>(scan.node).key_prefix = {MakeParameter(0, TypeId::kInt32)};
  Plan plan = MakeUnionAll(
      {MakeValues({TypeId::kInt32}, {{MakeNull(TypeId::kInt32)}}), MakeSeries(one, one, one)});
  plan = MakeJoin(std::move(scan), std::move(plan), {0}, {0});
  const Expr column = ColumnOf(plan, 1);
  plan = MakeFilter(std::move(plan), MakeIsNull(MakeCall("+", column, one)));
  plan = MakeProject(std::move(plan), {MakeCast(column, TypeId::kText, true)});
  plan = MakeAggregate(std::move(plan), {0}, {{AggregateKind::kMax, 0}});
  plan = MakeSort(std::move(plan), {{1, {.descending = true}}});
  plan = MakeLimit(std::move(plan), MakeNull(TypeId::kInt64), std::nullopt);
  plan.id = OperatorId{9};
  plan.append_only = true;
  relation.plan = std::move(plan);
  return relation;
}

std::string Hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return hex;
}

Relation FromHex(std::string_view hex) {
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2)
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  return DeserializeRelation(bytes);
}

// Data directories hold these bytes. If they must change, so must the format version.
TEST(StoredFormTest, BytesDoNotChange) {
  EXPECT_EQ(Hex(SerializeRelation(SampleRelation())),
            "04a19c0103067075626c6963017601016b0301010101078c8030010c000200000000000200021388078c"
            "803000010000000000000103010100010000000171010901010401000401000001080101010001060100"
            "0105000000010401040108010100010301000103050401010103012b0203030301020001030100010301"
            "0104000000010301000105010001000000000200a19c0101760001030101000100000001000102000301"
            "0001016b0100000001030100000000070201010101030100030100000103010000000002010301010400"
            "000001030100010301010400000001030100010301010400000001030100000103010000000001030100"
            "000000020301030100000000020301030100000000010801000000000208010801000000000208010801"
            "0000000002080108010901000001a09c0101016101620104d804000000000000000100000001050a0000"
            "01000000000001000000010001000000000000000004020202feffffffffffffffff0102000000000200"
            "0000000000000000000000000000000000000000010000000000000000000000efd7fa1ea951f6f0");
}

TEST(StoredFormTest, BytesOfAFeedDoNotChange) {
  Relation table{.id = RelationId{20002}, .kind = RelationKind::kTable, .name = "t"};
  table.columns = {
      {.name = "h", .type = TypeId::kBytea, .included = Inclusion{MessagePart::kHeader, "n"}}};
  table.feed = {.kind = FeedKind::kCaptured,
                .format = MessageFormat::kDebezium,
                .encoding = MessageEncoding::kProtobuf,
                .key_encoding = MessageEncoding::kText,
                .source = RelationId{20001},
                .upstream_table = "u",
                .generation = 7,
                .found = {{"f", "g"}}};
  table.sealed = {{"p", "s"}};
  table.references = {{"c", RelationId{20000}}};
  constexpr std::string_view kHex =
      "04a29c0100067075626c696301740101681101000000000000000104016e000100000000000000000000"
      "00000000000000000100000001050a000001000000000001000000010001000000000000000004020202"
      "feffffffffffffffff0102000000000200000000000000000000000302050102a19c0101750701016601"
      "6700000100000101700173010163a09c0100000000000000123bf289e84d7090";
  constexpr std::string_view kVersion3 =
      "03a29c0100067075626c696301740101681101000000000000000104016e010000000000000000000000"
      "0000000000000100000001050a000001000000000001000000010001000000000000000004020202feff"
      "ffffffffffffff0102000000000200000000000000000000000302050102a19c01017507010166016700"
      "00010101700173010163a09c010047819475f11902bd";
  EXPECT_EQ(Hex(SerializeRelation(table)), kHex);
  EXPECT_EQ(Hex(SerializeRelation(FromHex(kVersion3))), kHex);
}

// Before version 4, a scan did not list its relation's hidden columns.
Relation OlderSample() {
  Relation relation = SampleRelation();
  ForEachNode(relation.plan.value(), [](Plan& node) {
    if (auto* scan = std::get_if<Scan>(&node.node)) scan->hidden.clear();
  });
  return relation;
}

TEST(StoredFormTest, ReadsVersion1) {
  constexpr std::string_view kHex =
      "01a19c0103067075626c6963017601016b0301010101078c8030010c000200000000000200021388078c"
      "803000010000000103010100010000017101090101040100040100000108010101000106010001050000"
      "00010401040108010100010301000103050401010103012b020303030102000103010001030101040000"
      "00010301000105010001000000000200a19c010176000103010100010000010001020003010001016b00"
      "010301000007020101010103010003010000010301000002010301010400000001030100010301010400"
      "000001030100010301010400000001030100000103010000010301000002030103010000020301030100"
      "00010801000002080108010000020801080100000208010801090101a09c0101016101620104d8040000"
      "00000000000100000182f99f4d4bd53067";
  EXPECT_EQ(SerializeRelation(FromHex(kHex)), SerializeRelation(OlderSample()));
}

TEST(StoredFormTest, ReadsVersion2) {
  constexpr std::string_view kHex =
      "02a19c0103067075626c6963017601016b0301010101078c8030010c000200000000000200021388078c"
      "803000010000000000010301010001000001710109010104010004010000010801010100010601000105"
      "000000010401040108010100010301000103050401010103012b02030303010200010301000103010104"
      "000000010301000105010001000000000200a19c01017600010301010001000001000102000301000101"
      "6b0001030100000702010101010301000301000001030100000201030101040000000103010001030101"
      "040000000103010001030101040000000103010000010301000001030100000203010301000002030103"
      "010000010801000002080108010000020801080100000208010801090101a09c0101016101620104d804"
      "000000000000000100000001050a000001000000000001000000010001000000000000000004020202fe"
      "ffffffffffffffff010200000000020000000000000000000000e2555a675d553322";
  EXPECT_EQ(SerializeRelation(FromHex(kHex)), SerializeRelation(OlderSample()));
}

TEST(StoredFormTest, ReadsVersion3) {
  constexpr std::string_view kHex =
      "03a19c0103067075626c6963017601016b0301010101078c8030010c000200000000000200021388078c"
      "803000010000000000000103010100010000017101090101040100040100000108010101000106010001"
      "05000000010401040108010100010301000103050401010103012b020303030102000103010001030101"
      "04000000010301000105010001000000000200a19c010176000103010100010000010001020003010001"
      "016b00010301000007020101010103010003010000010301000002010301010400000001030100010301"
      "010400000001030100010301010400000001030100000103010000010301000002030103010000020301"
      "03010000010801000002080108010000020801080100000208010801090101a09c0101016101620104d8"
      "04000000000000000100000001050a000001000000000001000000010001000000000000000004020202"
      "feffffffffffffffff010200000000020000000000000000000000000000000000000000000100000075"
      "d275317d3b1d68";
  EXPECT_EQ(SerializeRelation(FromHex(kHex)), SerializeRelation(OlderSample()));
}

TEST(StoredFormTest, ReadsWhatItWrote) {
  const Relation written = SampleRelation();
  const std::string bytes = SerializeRelation(written);
  const Relation read = DeserializeRelation(bytes);
  EXPECT_EQ(SerializeRelation(read), bytes);
  EXPECT_EQ(read.columns[0].default_value, written.columns[0].default_value);
  EXPECT_EQ(ExplainPlan(read.plan.value_or(Plan())), ExplainPlan(written.plan.value_or(Plan())));
}

TEST(StoredFormTest, RefusesDamage) {
  const std::string bytes = SerializeRelation(SampleRelation());
  for (size_t place = 0; place < bytes.size(); ++place) {
    std::string flipped = bytes;
    flipped[place] ^= 0x10;
    for (const std::string& damaged : {flipped, bytes.substr(0, place)}) {
      EXPECT_EQ(ErrorOf([&] { DeserializeRelation(damaged); }).state(), SqlState::kDataCorrupted)
          << place;
    }
  }
}

TEST(StoredFormTest, NamesANewerFormat) {
  std::string bytes = SerializeRelation(SampleRelation());
  bytes[0] = 5;
  EXPECT_EQ(
      ErrorOf([&] { DeserializeRelation(bytes); }).message(),
      "could not read a stored relation: its format is version 5, and this server reads up to 4");
}

}  // namespace
}  // namespace freshet
