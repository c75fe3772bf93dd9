// A batch of changes as rows in the shape of Debezium's events.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "server/connectors/sink.h"
#include "wire/formats/decoding.h"

namespace freshet {

// before, after, source, op and ts_ms. Brief events, which are Flink's, have neither source nor
// ts_ms, and only create and delete.
std::vector<MessageField> ChangeEventFields(std::span<const MessageField> row, bool are_brief);

// Each has an event for every row of the batch. A row's first two are of one size.
struct ChangeEvents {
  ChangeEvents() = default;
  ChangeEvents(const SinkBatch& batch, std::span<const uint32_t> columns,
               std::span<const MessageField> event_fields, std::string_view table);

  Batch creates;
  Batch deletes;
  Batch updates;  // From the row before.
};

}  // namespace freshet
