#include "server/messages/avro_changes.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "wire/formats/json_column.h"

namespace freshet {
namespace {

// An AvroEvent reads only its key's columns from "before", so its key is all of them.
AvroEvent EventOfWholeRows(std::span<const MessageField> fields, const SchemaLookup& lookup) {
  std::vector<uint32_t> all(fields.size());
  std::iota(all.begin(), all.end(), 0);
  return {fields, all, lookup};
}

}  // namespace

AvroChanges::AvroChanges(const FieldChoice& choice, std::vector<uint32_t> key,
                         const SchemaLookup& lookup)
    : choice_(choice), key_(std::move(key)), event_(EventOfWholeRows(choice_.fields, lookup)) {}

ChangeSides AvroChanges::Read(std::string_view message) {
  if (!event_.Read(message)) return {};
  if (!event_.op()) ThrowMisfit("the message is no change event: it has no \"op\"");
  bytes_ += message.size();
  const bool changes_key = std::ranges::any_of(key_, [&](uint32_t field) {
    return !event_.IsNull(EventPart::kBefore, field) && event_.Changes(field);
  });
  const ChangeSides present{event_.ReadRow(EventPart::kBefore), event_.ReadRow(EventPart::kAfter)};
  return SidesOfChange(*event_.op(), present, !key_.empty(), changes_key);
}

const DecodeFault* AvroChanges::Add(EventPart side) {
  fault_.misfit_columns.clear();
  for (uint32_t place = 0; place < choice_.wanted.size(); ++place) {
    const uint32_t index = choice_.wanted[place];
    const MessageField& field = choice_.fields[index];
    bytes_ += ValueWidth(field.type.id);
    try {
      if (field.not_null && event_.IsNull(side, index)) ThrowMisfit("the column is NOT NULL");
      event_.Append(side, index);
    } catch (const SqlError& error) {
      event_.builder(index).AppendNull();
      fault_.AddMisfit(place, field.name, event_.Show(side, index), field.type, error.message());
    }
  }
  ++rows_;
  return fault_.misfit_columns.empty() ? nullptr : &fault_;
}

Batch AvroChanges::Finish() {
  event_.EndBatch();
  bytes_ = 0;
  Batch batch;
  batch.weights.assign(std::exchange(rows_, 0), 1);
  for (const uint32_t index : choice_.wanted)
    batch.columns.push_back(event_.builder(index).Finish());
  return batch;
}

}  // namespace freshet
