// Turns a sink's changes into Kafka records, as its FORMAT says.
//
// A row is writable if its key and value can be encoded and are small enough. That depends on the
// row alone, so a keyed topic holds exactly the writable rows without any memory of what was sent:
// a row that leaves is taken back if it is writable, under the key that it is written with.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/connectors/sink.h"
#include "server/kafka_sink/change_events.h"
#include "server/kafka_sink/kafka_sink_options.h"
#include "server/kafka_sink/payload_encoder.h"
#include "server/kafka_sink/record_details.h"
#include "wire/kafka/record_list.h"

namespace freshet {

// Which of a sink's columns its keys and values hold.
struct RecordShape {
  RecordShape(const Relation& sink, const std::optional<RecordMapping>& mapping);

  MessageFormat format;
  std::vector<uint32_t> key_columns;
  std::vector<uint32_t> value_columns;
  std::vector<MessageField> key_fields;
  std::vector<MessageField> value_fields;  // Those of an event, in FORMAT DEBEZIUM.
  bool has_brief_events;  // Then a delete leaves no tombstone, and an update is two events.
  RecordDetails details;
};

// Of a key and its value together.
struct RecordLimits {
  size_t now_bytes = 0;
  size_t ever_bytes = 0;  // No less. A row within it may have been written.
};

class RecordWriter {
 public:
  // `table` is what Debezium's events name as their source. Throws SqlError if the shape does not
  // suit the options. `out` outlives it.
  RecordWriter(RecordShape shape, const KafkaSinkOptions& options, RecordLimits limits,
               std::string table, kafka::RecordList& out);

  // Adds the records of the batch's changes, and calls `send` whenever the list is full.
  template <typename Send>
  void Write(const SinkBatch& batch, Refusals& refusals, const Send& send) {
    Load(batch);
    for (size_t row = 0; row < batch.changes.size();) {
      row = WriteUntilFull(batch, row, refusals);
      if (is_full()) send();
    }
    Unload();
  }

 private:
  using Entry = kafka::RecordList::Entry;
  using Extent = kafka::RecordList::Extent;

  bool is_full() const {
    return out_.bytes.size() >= list_bytes_ || out_.entries.size() >= list_records_;
  }
  void Load(const SinkBatch& batch);
  void Unload();
  size_t WriteUntilFull(const SinkBatch& batch, size_t row, Refusals& refusals);

  // These three add bytes, but no entry.
  std::optional<Extent> Encode(PayloadEncoder& encoder, const Batch& rows, size_t row);
  std::optional<Entry> EntryOf(const Batch& values, size_t row, size_t limit_bytes);
  std::optional<Entry> Arriving(const SinkBatch& batch, size_t row, Refusals& refusals);

  void Push(const Entry& entry, size_t row);
  void Insert(const SinkBatch& batch, size_t row, Refusals& refusals);
  void Retract(size_t row, bool leaves_tombstone);
  void Update(const SinkBatch& batch, size_t after, Refusals& refusals);

  RecordShape shape_;
  RecordLimits limits_;
  size_t list_records_;
  size_t list_bytes_;
  std::string table_;
  std::optional<PayloadEncoder> key_encoder_;
  PayloadEncoder value_encoder_;
  kafka::RecordList& out_;

  // Of the batch that is being written.
  const Batch* rows_ = nullptr;
  Batch keys_;
  Batch values_;
  ChangeEvents events_;

  std::string cause_;  // Why EntryOf last gave nothing.
};

}  // namespace freshet
