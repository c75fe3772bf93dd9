#include "wire/protobuf/field_matching.h"

#include "wire/formats/field_names.h"

namespace freshet {

std::vector<std::optional<uint32_t>> MatchProtoFields(const ProtoMessage& type,
                                                      std::span<const MessageField> columns) {
  FieldNames names;
  for (const MessageField& column : columns) names.AddColumn(column.name);
  std::vector<std::optional<uint32_t>> places(columns.size());
  std::vector<bool> is_taken(type.fields.size());
  for (const bool exact : {true, false}) {
    for (const auto name : {&ProtoField::name, &ProtoField::json_name}) {
      for (uint32_t place = 0; place < type.fields.size(); ++place) {
        const std::optional<FieldMatch> match = names.FindText(type.fields[place].*name);
        if (is_taken[place] || !match || match->exact != exact || places[match->column]) continue;
        places[match->column] = place;
        is_taken[place] = true;
      }
    }
  }
  return places;
}

std::vector<MessageField> RecordColumns(Type record) {
  std::vector<MessageField> columns;
  columns.reserve(RecordFields(record).size());
  for (const RecordField& field : RecordFields(record)) columns.push_back({field.name, field.type});
  return columns;
}

}  // namespace freshet
