// Turns the rows of a ksqlDB query's sink into Kafka records, one for each and in order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "server/connectors/sink.h"
#include "server/kafka_sink/kafka_sink_options.h"
#include "server/kafka_sink/ksql_encoder.h"
#include "sql/types/array.h"
#include "wire/kafka/record_list.h"

namespace freshet {

// Chooses under which of a registry's schemas the keys and the values are written, and registers
// any that is new. They are stored in the sink's `feed`, so writing never needs the registry.
void SettleKsqlSchemas(Relation& sink, const CancelToken& cancel);

class KsqlRecordWriter {
 public:
  // The sink's schemas are settled. `limit_bytes` is of a record. `out` outlives it.
  KsqlRecordWriter(const Relation& sink, const KafkaSinkOptions& options, size_t limit_bytes,
                   kafka::RecordList& out);

  // Calls `send` whenever the list is full.
  template <typename Send>
  void Write(const SinkBatch& batch, Refusals& refusals, const Send& send) {
    Load(batch.rows);
    for (size_t row = 0; row < batch.rows.size();) {
      row = WriteUntilFull(batch.rows, row, refusals);
      if (is_full()) send();
    }
    Unload();
  }

 private:
  using Extent = kafka::RecordList::Extent;

  bool is_full() const {
    return out_.bytes.size() >= list_bytes_ || out_.entries.size() >= list_records_;
  }
  void Load(const Batch& rows);
  void Unload();
  size_t WriteUntilFull(const Batch& rows, size_t row, Refusals& refusals);
  void WriteRow(const Batch& rows, size_t row);
  std::optional<Extent> WriteKey(const Batch& rows, size_t row);
  std::optional<Extent> WriteValue(const Batch& rows, size_t row);
  void WriteHeaders(Array headers);
  Extent Since(size_t start) const { return {start, out_.bytes.size() - start}; }

  KsqlDefinition target_;
  bool keeps_null_keys_;
  std::optional<uint32_t> window_start_;
  size_t limit_bytes_;
  size_t list_records_;
  size_t list_bytes_;
  std::optional<KsqlEncoder> keys_;
  std::optional<KsqlEncoder> values_;
  kafka::RecordList& out_;
};

}  // namespace freshet
