#include "server/kafka_sink/ksql_records.h"

#include <cstdint>
#include <string>

#include "server/kafka_sink/ksql_record_writer.h"
#include "sql/types/sql_error.h"
#include "wire/kafka/transactional_producer.h"

namespace freshet {
namespace {

// Java's producer allows as much unless told. The topic may allow less, and then says so.
constexpr size_t kLargestLoneBatchBytes = size_t{1} << 20;

class FatalRefusals final : public Refusals {
 public:
  void Add(const Batch& /*rows*/, size_t /*row*/, std::string_view cause) override {
    throw SqlError(SqlState::kDataException, std::string(cause));
  }
};

}  // namespace

void ProduceKsqlRecords(const Relation& sink, const Batch& rows, const CancelToken& cancel) {
  if (rows.empty()) return;
  Relation settled = sink;
  SettleKsqlSchemas(settled, cancel);
  const KafkaSinkOptions options = ParseKafkaSinkOptions(settled);
  const size_t limit_bytes = options.message_limit_bytes.value_or(kLargestLoneBatchBytes);

  kafka::RecordList records;
  FatalRefusals refusals;
  KafkaSinkOptions unbounded = options;
  unbounded.list_records = unbounded.list_bytes = SIZE_MAX;
  KsqlRecordWriter(settled, unbounded, limit_bytes - kafka::kRecordFramingBytes, records)
      .Write({.rows = rows}, refusals, [] {});
  kafka::TransactionalProducer::SendAlone({.topic = options.client.topic,
                                           .batch_limit_bytes = limit_bytes,
                                           .patience = options.patience,
                                           .properties = options.client.properties,
                                           .placement = options.placement},
                                          records, cancel);
}

}  // namespace freshet
