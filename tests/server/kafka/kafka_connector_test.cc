#include "server/kafka/kafka_connector.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <semaphore>

#include "server/connectors/source_scan.h"
#include "wire/kafka/mock_cluster.h"
#include "wire/kafka/producer.h"

namespace freshet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::chrono::seconds kTimeout{30};

class KafkaConnectorTest : public testing::Test {
 protected:
  KafkaConnectorTest() {
    cluster_.CreateTopic("orders", 2);
    producer_ = std::make_unique<kafka::Producer>(
        "orders", kafka::Properties{{"bootstrap.servers", cluster_.address()}});
  }

  void Send(int32_t partition, const std::vector<std::optional<std::string>>& messages) {
    for (const std::optional<std::string>& message : messages) producer_->Send(partition, message);
    producer_->Flush(kTimeout);
  }

  RelationPtr CreateSource(const std::string& mode = "earliest") {
    Relation source{.id = kFirstUserRelation,
                    .kind = RelationKind::kSource,
                    .name = "orders",
                    .columns = {{"id", TypeId::kInt64}, {"amount", TypeId::kInt32}},
                    .options = {{"connector", "kafka"},
                                {"topic", "orders"},
                                {"properties.bootstrap.server", cluster_.address()},
                                {"scan.startup.mode", mode}}};
    connector_.Prepare(source, cancel_);
    return std::make_shared<Relation>(std::move(source));
  }

  void Open(const RelationPtr& source, const Offsets& from) {
    reader_ = connector_.Open(source, from, {0, 1}, [this] { ready_.release(); });
  }

  void AwaitNews() {
    if (!ready_.try_acquire_for(kTimeout)) throw std::runtime_error("the reader has gone quiet");
  }

  std::vector<SourceChunk> ReadTo(int32_t partition, int64_t end) {
    std::vector<SourceChunk> chunks;
    while (chunks.empty() || chunks.back().next_offset < end) {
      std::optional<SourceChunk> chunk = reader_->TryTake();
      if (!chunk) AwaitNews();
      if (chunk && chunk->partition == partition) chunks.push_back(std::move(*chunk));
    }
    return chunks;
  }

  std::vector<int64_t> ReadIds(int32_t partition, int64_t end) {
    std::vector<int64_t> ids;
    for (const SourceChunk& chunk : ReadTo(partition, end)) {
      EXPECT_LE(chunk.rows.size(), kBatchRows);
      for (const int64_t id : chunk.rows.columns[0].values<int64_t>()) ids.push_back(id);
    }
    return ids;
  }

  std::vector<int64_t> ScanIds(const RelationPtr& source, std::vector<uint32_t> columns) {
    const auto stream =
        OpenSourceScan(connector_, source, {.columns = std::move(columns)}, cancel_,
                       [this](std::string warning) { warnings_.push_back(std::move(warning)); });
    std::vector<int64_t> ids;
    while (const std::optional<Batch> batch = stream->Next()) {
      for (const int64_t id : batch->columns[0].values<int64_t>()) ids.push_back(id);
    }
    std::ranges::sort(ids);
    return ids;
  }

  kafka::MockCluster cluster_;
  std::unique_ptr<kafka::Producer> producer_;
  MemoryBudget budget_{size_t{128} << 20};
  KafkaConnector connector_{budget_};
  CancelToken cancel_;
  std::counting_semaphore<> ready_{0};
  std::unique_ptr<SourceReader> reader_;
  std::vector<std::string> warnings_;
};

TEST_F(KafkaConnectorTest, ResolvesTheStartInEveryPartition) {
  Send(1, {"{}", "{}"});
  EXPECT_EQ(CreateSource("earliest")->start, (Offsets{{0, 0}, {1, 0}}));
  EXPECT_EQ(CreateSource("latest")->start, (Offsets{{0, 0}, {1, 2}}));
  EXPECT_EQ(connector_.Bounds(*CreateSource(), cancel_).end, (Offsets{{0, 0}, {1, 2}}));
}

TEST_F(KafkaConnectorTest, ReadsFromAPositionAndThenFollows) {
  Send(0, {R"({"id":1})", R"({"id":2})"});
  Open(CreateSource(), {{0, 1}});
  EXPECT_THAT(ReadIds(0, 2), ElementsAre(2));
  Send(0, {R"({"id":3})", std::nullopt});
  EXPECT_THAT(ReadIds(0, 4), ElementsAre(3));
}

TEST_F(KafkaConnectorTest, ListsEachBadRecordOnceWithItsOffset) {
  Send(0, {"{", R"({"id":1.5,"amount":"x"})", std::nullopt, "", R"({"id":4})"});
  Open(CreateSource(), {});
  std::vector<int64_t> bad_offsets;
  std::vector<int64_t> misfit_offsets;
  for (const SourceChunk& chunk : ReadTo(0, 5)) {
    for (const BadRecord& bad : chunk.bad_records) bad_offsets.push_back(bad.offset);
    for (const Misfit& misfit : chunk.misfits) misfit_offsets.push_back(chunk.offsets[misfit.row]);
  }
  EXPECT_THAT(bad_offsets, ElementsAre(0, 1, 3));
  EXPECT_THAT(misfit_offsets, ElementsAre(1, 1));
}

TEST_F(KafkaConnectorTest, ABacklogLargerThanItsQueuesArrivesWholeAndInOrder) {
  std::vector<std::optional<std::string>> messages;
  std::vector<int64_t> ids;
  for (int64_t id = 0; id < 80'000; ++id) {
    messages.emplace_back(fmt::format(R"({{"id":{}}})", id));
    ids.push_back(id);
  }
  Send(0, messages);
  Open(CreateSource(), {});
  EXPECT_EQ(ReadIds(0, 80'000), ids);
}

TEST_F(KafkaConnectorTest, APositionPastTheEndIsNeverReset) {
  Send(0, {"{}"});
  Open(CreateSource(), {{0, 10}});
  EXPECT_THAT([&] { ReadTo(0, 11); }, ThrowsMessage<SqlError>(HasSubstr("was replaced")));
}

TEST_F(KafkaConnectorTest, RecordsLostToRetentionAreNeverPassedOver) {
  const RelationPtr source = CreateSource();
  for (int i = 0; i < 8; ++i) Send(0, {"{}" + std::string(900'000, ' ')});
  Open(source, source->start);
  EXPECT_THAT([&] { ReadTo(0, 8); }, ThrowsMessage<SqlError>(HasSubstr("retains offsets 0 to")));
}

TEST_F(KafkaConnectorTest, AnOutageIsShownAndRetried) {
  const RelationPtr source = CreateSource();
  Send(0, {R"({"id":1})"});
  cluster_.SetReachable(false);
  Open(source, {});
  while (reader_->Outage().empty()) AwaitNews();
  EXPECT_THAT(reader_->Outage(), HasSubstr(cluster_.address()));

  cluster_.SetReachable(true);
  EXPECT_THAT(ReadIds(0, 1), ElementsAre(1));
  EXPECT_EQ(reader_->Outage(), "");
}

TEST_F(KafkaConnectorTest, FollowsAChangeOfOptions) {
  Relation source = *CreateSource();
  Send(0, {"{}"});
  EXPECT_EQ(connector_.Bounds(source, cancel_).end, (Offsets{{0, 1}, {1, 0}}));

  kafka::MockCluster other;
  other.CreateTopic("orders", 1);
  source.options["properties.bootstrap.server"] = other.address();
  EXPECT_EQ(connector_.Bounds(source, cancel_).end, (Offsets{{0, 0}}));
}

TEST_F(KafkaConnectorTest, PreparingCanBeCancelled) {
  cluster_.SetReachable(false);
  cancel_.Cancel();
  EXPECT_THAT([&] { CreateSource(); }, ThrowsMessage<SqlError>(HasSubstr("canceling")));
}

TEST_F(KafkaConnectorTest, AScanLeavesOutWhatDoesNotFitTheColumnsItReads) {
  const RelationPtr source = CreateSource();
  EXPECT_THAT(ScanIds(source, {0}), ElementsAre());
  Send(0, {R"({"id":1,"amount":"x"})", R"({"id":2})"});
  Send(1, {"broken", R"({"id":3})"});
  EXPECT_THAT(ScanIds(source, {0}), ElementsAre(1, 2, 3));
  EXPECT_THAT(ScanIds(source, {0, 1}), ElementsAre(2, 3));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("1 bad record "), HasSubstr("2 bad records")));
}

TEST_F(KafkaConnectorTest, AScanBeginsAtTheSourcesStart) {
  Send(0, {R"({"id":1})"});
  const RelationPtr source = CreateSource("latest");
  Send(0, {R"({"id":2})"});
  EXPECT_THAT(ScanIds(source, {0}), ElementsAre(2));
}

}  // namespace
}  // namespace freshet
