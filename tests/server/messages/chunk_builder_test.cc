#include "server/messages/chunk_builder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sql/types/text_format.h"

namespace freshet {
namespace {

using testing::ElementsAre;
using testing::Field;

const std::vector<uint32_t> kBoth = {0, 1};

Relation Stock(MessageFormat format) {
  return {.kind = RelationKind::kTable,
          .name = "stock",
          .columns = {{"id", TypeId::kInt64}, {"n", TypeId::kInt32}},
          .layout = {Arrangement::kKeyed, {TypeId::kInt64, TypeId::kInt32}, {0}},
          .key_name = "stock_pkey",
          .feed = {.kind = FeedKind::kMessages, .format = format}};
}

std::vector<std::string> Changes(const SourceChunk& chunk) {
  std::vector<std::string> changes;
  changes.reserve(chunk.rows.size());
  for (size_t row = 0; row < chunk.rows.size(); ++row)
    changes.push_back((chunk.rows.weights[row] > 0 ? "+" : "-") +
                      DescribeRow(chunk.rows.columns, row));
  return changes;
}

TEST(ChunkBuilderTest, AsksOnlyForThePartsThatWantedColumnsNeed) {
  Relation source = Stock(MessageFormat::kPlain);
  source.columns[1] = {.name = "k", .type = TypeId::kBytea, .included = Inclusion{}};
  EXPECT_FALSE(ChunkBuilder(source, std::vector<uint32_t>{0}).needs().any());
  EXPECT_TRUE(ChunkBuilder(source, kBoth).needs().key);
  EXPECT_FALSE(ChunkBuilder(source, kBoth).needs().headers);
}

TEST(ChunkBuilderTest, KeysStayWithTheirValuesAroundBadRecords) {
  ChunkBuilder builder(Stock(MessageFormat::kUpsert), kBoth);
  builder.Add({.offset = 0, .value = "{", .key = "1"});
  builder.Add({.offset = 1, .tombstone = true, .key = R"({"id":2})"});
  builder.Add({.offset = 2, .value = R"({"n":3})", .key = "{"});
  builder.Add({.offset = 3, .value = R"({"n":"x"})", .key = "y"});
  builder.Add({.offset = 4, .value = R"({"n":5})", .key = "5"});

  const SourceChunk chunk = builder.Finish();
  EXPECT_THAT(Changes(chunk), ElementsAre("-(2, null)", "+(null, null)", "+(5, 5)"));
  EXPECT_THAT(chunk.offsets, ElementsAre(1, 3, 4));
  EXPECT_THAT(chunk.misfits, ElementsAre(Field(&Misfit::row, 1), Field(&Misfit::row, 1)));
  EXPECT_THAT(chunk.bad_records,
              ElementsAre(Field(&BadRecord::offset, 0), Field(&BadRecord::offset, 2),
                          Field(&BadRecord::offset, 3)));
  EXPECT_THAT(Changes(builder.Finish()), ElementsAre());
}

TEST(ChunkBuilderTest, ATruncationVoidsEarlierRowsButNotTheirBadRecords) {
  ChunkBuilder builder(Stock(MessageFormat::kDebezium), kBoth);
  builder.Add({.offset = 0, .value = R"({"op":"c","after":{"id":1,"n":"x"}})"});
  builder.Add({.offset = 1, .value = R"({"op":"t"})"});
  builder.Add({.offset = 2, .value = R"({"op":"c","after":{"id":2,"n":2}})"});

  const SourceChunk chunk = builder.Finish();
  EXPECT_TRUE(chunk.truncates);
  EXPECT_THAT(Changes(chunk), ElementsAre("+(2, 2)"));
  EXPECT_TRUE(chunk.misfits.empty());
  EXPECT_EQ(chunk.bad_records.size(), 1U);
  EXPECT_FALSE(builder.Finish().truncates);
}

TEST(ChunkBuilderTest, BrokenMessagesAloneFillAChunk) {
  ChunkBuilder builder(Stock(MessageFormat::kPlain), kBoth);
  const std::string broken(2000, 'x');
  for (int64_t offset = 0; offset < 2000 && !builder.full(); ++offset)
    builder.Add({.offset = offset, .value = broken});
  EXPECT_TRUE(builder.full());
  EXPECT_LT(builder.Finish().bytes(), 2 * kBatchBytes);
}

}  // namespace
}  // namespace freshet
