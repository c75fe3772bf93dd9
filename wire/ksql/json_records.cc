#include "wire/ksql/json_records.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/types/scalar_text.h"
#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"
#include "wire/formats/csv_record.h"
#include "wire/formats/java_json.h"
#include "wire/formats/json_nested.h"

namespace freshet {

KsqlJsonDecoder::KsqlJsonDecoder(std::span<const MessageField> fields,
                                 std::span<const uint32_t> wanted, bool is_wrapped)
    : is_wrapped_(is_wrapped), rows_(fields, wanted), values_(1), places_(fields.size()) {
  readers_.reserve(fields.size());
  for (const MessageField& field : fields) {
    readers_.emplace_back(field.type);
    choice_.AddField(field.name);
  }
}

const DecodeFault* KsqlJsonDecoder::Add(std::string_view message) {
  if (message.size() > kMaxJsonBytes || !shape_.Match(message, values_)) {
    if (const DecodeFault* fault = is_wrapped_ ? ReadNewShape(message) : ReadBare(message))
      return fault;
  }
  size_t field = 0;
  try {
    for (; field < places_.size(); ++field) {
      const JsonValue& value = values_[places_[field]];
      if (rows_.is_wanted(field) || !readers_[field].IsSureToFit(value))
        readers_[field].Append(value, rows_.builder(field));
    }
  } catch (const SqlError& error) {
    return rows_.BreakAt(field, values_[places_[field]].text, error.message());
  }
  rows_.Keep();
  return nullptr;
}

const DecodeFault* KsqlJsonDecoder::ReadNewShape(std::string_view message) {
  if (std::optional<std::string> problem = parser_.Parse(message))
    return rows_.Break(std::move(*problem));
  const std::span<const JsonMember> members = parser_.members();
  const auto count = static_cast<uint32_t>(members.size());
  choice_.StartObject();
  values_.clear();
  slots_.clear();
  for (uint32_t member = 0; member < count; ++member) {
    choice_.Offer(members[member].name, member);
    values_.push_back(members[member].value);
    slots_.push_back(member);
  }
  values_.emplace_back();
  for (size_t field = 0; field < places_.size(); ++field)
    places_[field] = std::min(choice_.member_of(field), count);
  shape_.Learn(message, members, slots_);
  return nullptr;
}

const DecodeFault* KsqlJsonDecoder::ReadBare(std::string_view message) {
  const char* end = message.data() + message.size();
  if (!message.empty() && ScanScalar(message.data(), end, values_.front()) == end) return nullptr;
  if (message.starts_with(kUtf8Mark)) message.remove_prefix(kUtf8Mark.size());
  try {
    CheckValidText(message);
    CheckJson(message);
  } catch (const SqlError& error) {
    return rows_.Break("invalid JSON: " +
                       (error.detail().empty() ? error.message() : Excerpt(error.detail(), 160)));
  }
  values_.front() = ScanValid(Json{message}.trimmed());
  return nullptr;
}

KsqlJsonEncoder::KsqlJsonEncoder(std::span<const MessageField> fields, bool is_wrapped)
    : prefixes_(fields.size()), is_wrapped_(is_wrapped) {
  for (size_t i = 0; is_wrapped && i < fields.size(); ++i) {
    prefixes_[i] = i == 0 ? "{" : ",";
    AppendJavaJsonString(fields[i].name, prefixes_[i]);
    prefixes_[i] += ':';
  }
}

void KsqlJsonEncoder::Encode(const Batch& rows, size_t row, std::string& out) {
  for (size_t i = 0; i < prefixes_.size(); ++i) {
    out += prefixes_[i];
    // The commonest types go straight from their column to `out`.
    const Column& column = rows.columns[i];
    const TypeId id = column.IsNull(row) ? TypeId::kUnknown : column.type().id;
    if (id == TypeId::kInt64) {
      AppendInteger(column.values<int64_t>()[row], out);
    } else if (id == TypeId::kInt32) {
      AppendInteger(column.values<int32_t>()[row], out);
    } else if (id == TypeId::kText) {
      AppendJavaJsonString(column.values<std::string_view>()[row], out);
    } else {
      AppendKsqlJson(column.type(), CellAt(column, row, cell_), out);
    }
  }
  if (is_wrapped_) out += '}';
}

}  // namespace freshet
