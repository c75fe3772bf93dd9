#include "wire/debezium/debezium_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "wire/debezium/avro_event.h"
#include "wire/debezium/json_event.h"

namespace freshet {
namespace {

constexpr size_t kShownOpBytes = 32;

SqlError BrokenEvent(std::string why) { return {SqlState::kDataException, std::move(why)}; }

// The rules of DebeziumDecoder, over the events of one encoding.
template <typename Event>
class ChangeReader {
 public:
  template <typename... Arguments>
  ChangeReader(std::span<const MessageField> fields, std::span<const uint32_t> key,
               const Arguments&... event_arguments)
      : fields_(fields.begin(), fields.end()),
        key_columns_(key.begin(), key.end()),
        is_key_(fields.size()),
        event_(fields, event_arguments...) {
    for (const MessageField& field : fields) row_bytes_ += ValueWidth(field.type.id);
    for (const uint32_t column : key) {
      is_key_[column] = true;
      fields_[column].not_null = true;
    }
  }

  DebeziumOutcome Add(std::string_view key, std::string_view value) {
    fault_.misfit_columns.clear();
    try {
      return event_.Read(value) ? AddEvent(key) : DebeziumOutcome{};
    } catch (const RegistryOutage& outage) {
      throw outage.error;
    } catch (const SqlError& error) {
      fault_ = {.message = error.message()};
      return {.fault = &fault_};
    }
  }

  bool ends_with_delete() const { return !weights_.empty() && weights_.back() < 0; }

  size_t bytes() {
    size_t total = weights_.size() * row_bytes_ + kept_.size() * sizeof(KeptValue);
    for (uint32_t column = 0; column < fields_.size(); ++column)
      total += event_.builder(column).arena().bytes();
    return total;
  }

  Upserts Finish() {
    if constexpr (std::is_same_v<decltype(event_), AvroEvent>) event_.EndBatch();
    Upserts upserts{{.weights = std::exchange(weights_, {})}, std::exchange(kept_, {})};
    const size_t rows = upserts.rows.size();  // The next batch is likely to be as long.
    weights_.reserve(rows);
    for (uint32_t column = 0; column < fields_.size(); ++column) {
      ColumnBuilder& builder = event_.builder(column);
      upserts.rows.columns.push_back(builder.Finish());
      builder = ColumnBuilder(builder.type(), rows);
    }
    return upserts;
  }

 private:
  // This and the next three throw SqlError if the message is broken, and then have added nothing.
  DebeziumOutcome AddEvent(std::string_view key) {
    const std::optional<std::string_view> op = event_.op();
    if (op == "u" && key.empty() && ChangesKey()) return AddKeyChange();
    if (op == "r" || op == "c" || op == "u") return AddUpsert(/*creates=*/op == "c");
    if (op == "d") return AddDelete(key);
    if (op == "t") return {.truncates = true};
    if (op == "m" || (!op && event_.IsNotice())) return {};
    if (op)
      throw BrokenEvent(
          fmt::format("the event's op \"{}\" is unknown", Excerpt(*op, kShownOpBytes)));
    throw BrokenEvent(
        "the message has no \"op\", so it is not a Debezium event; rows that were flattened are "
        "read with FORMAT UPSERT");
  }

  DebeziumOutcome AddUpsert(bool creates) {
    if (!event_.ReadRow(EventPart::kAfter)) throw BrokenEvent("the event has no row in \"after\"");
    AppendAfter();

    // The halves of a change of key share their place in the log. With several partitions, the
    // delete before a create may well be another row's.
    const bool is_half = creates && !unavailable_.empty();
    const std::optional<int64_t> lsn = is_half ? event_.Lsn() : std::nullopt;
    NoteUpsert(is_half && ends_with_delete() && lsn == delete_lsn_);
    return Added(1, lsn);
  }

  // Both rows or neither.
  DebeziumOutcome AddKeyChange() {
    AppendKey(EventPart::kBefore);
    AppendAfter();
    if (!fault_.misfit_columns.empty()) {
      for (uint32_t column = 0; column < fields_.size(); ++column)
        event_.builder(column).Truncate(weights_.size());
      throw BrokenEvent(fault_.message);
    }
    weights_.push_back(-1);
    NoteUpsert(/*replaces_key=*/true);
    return Added(2, unavailable_.empty() ? std::nullopt : event_.Lsn());
  }

  // Keys have a converter of their own, so they need not be readable. But "before" is no second
  // source for a column that a key lacks: it may be padded with zeros.
  DebeziumOutcome AddDelete(std::string_view key) {
    if (event_.ReadKey(key)) {
      for (const uint32_t column : key_columns_) {
        if (!event_.IsNull(EventPart::kKey, column)) continue;
        throw BrokenEvent(
            fmt::format("the delete's key has no value for \"{}\"; the table's primary key must be "
                        "that of the upstream table",
                        fields_[column].name));
      }
      AppendKey(EventPart::kKey);
    } else if (event_.ReadRow(EventPart::kBefore)) {
      AppendKey(EventPart::kBefore);
    } else {
      throw BrokenEvent("the delete has neither a readable key nor a row in \"before\"");
    }
    weights_.push_back(-1);
    delete_lsn_ = event_.Lsn();
    return Added(1, delete_lsn_);
  }

  // Debezium splits such an update in two only if it knows of a key.
  bool ChangesKey() {
    if (!event_.ReadRow(EventPart::kBefore) || !event_.ReadRow(EventPart::kAfter)) return false;
    const auto is_unknown = [&](uint32_t column) {
      return event_.IsNull(EventPart::kBefore, column);
    };
    return std::ranges::none_of(key_columns_, is_unknown) &&
           std::ranges::any_of(key_columns_,
                               [&](uint32_t column) { return event_.Changes(column); });
  }

  void AppendKey(EventPart part) {
    for (uint32_t column = 0; column < fields_.size(); ++column) {
      if (is_key_[column]) {
        AppendValue(part, column);
      } else {
        event_.builder(column).AppendNull();
      }
    }
  }

  void AppendAfter() {
    unavailable_.clear();
    for (uint32_t column = 0; column < fields_.size(); ++column)
      AppendValue(EventPart::kAfter, column);
  }

  void AppendValue(EventPart part, uint32_t column) {
    const MessageField& field = fields_[column];
    try {
      if (field.not_null && event_.IsNull(part, column)) ThrowMisfit("the column is NOT NULL");
      if (!event_.IsUnavailable(part, column)) return event_.Append(part, column);
      if (is_key_[column]) ThrowMisfit("a key cannot be left out");
      unavailable_.push_back(column);
    } catch (const SqlError& error) {
      fault_.AddMisfit(column, field.name, event_.Show(part, column), field.type, error.message());
    }
    event_.builder(column).AppendNull();
  }

  // `replaces_key` says that the row takes the place of the one that was just deleted.
  void NoteUpsert(bool replaces_key) {
    const auto row = static_cast<uint32_t>(weights_.size());
    weights_.push_back(1);
    for (const uint32_t column : unavailable_)
      kept_.push_back({.row = row, .column = column, .from_row = replaces_key ? row - 1 : row});
  }

  DebeziumOutcome Added(uint32_t rows, std::optional<int64_t> lsn) const {
    return {.rows = rows, .fault = fault_.misfit_columns.empty() ? nullptr : &fault_, .lsn = lsn};
  }

  std::vector<MessageField> fields_;  // The key's are NOT NULL.
  std::vector<uint32_t> key_columns_;
  std::vector<bool> is_key_;
  size_t row_bytes_ = sizeof(int64_t);  // With its weight, and without its strings.
  Event event_;

  std::vector<int64_t> weights_;
  std::vector<KeptValue> kept_;
  std::optional<int64_t> delete_lsn_;  // Of the last delete.
  std::vector<uint32_t> unavailable_;  // The columns of the last row.
  DecodeFault fault_;
};

}  // namespace

struct DebeziumDecoder::Impl {
  template <typename... Arguments>
  explicit Impl(const Arguments&... arguments) : reader(arguments...) {}

  std::variant<ChangeReader<JsonEvent>, ChangeReader<AvroEvent>> reader;
};

DebeziumDecoder::DebeziumDecoder(std::span<const MessageField> fields,
                                 std::span<const uint32_t> key, std::optional<TimestampUnit> unit)
    : impl_(std::make_unique<Impl>(std::in_place_index<0>, fields, key, unit)) {}

DebeziumDecoder::DebeziumDecoder(std::span<const MessageField> fields,
                                 std::span<const uint32_t> key, const SchemaLookup& lookup)
    : impl_(std::make_unique<Impl>(std::in_place_index<1>, fields, key, key, lookup)) {}

DebeziumDecoder::~DebeziumDecoder() = default;

DebeziumOutcome DebeziumDecoder::Add(std::string_view key, std::string_view value) {
  return std::visit([&](auto& reader) { return reader.Add(key, value); }, impl_->reader);
}

bool DebeziumDecoder::ends_with_delete() const {
  return std::visit([](const auto& reader) { return reader.ends_with_delete(); }, impl_->reader);
}

size_t DebeziumDecoder::bytes() const {
  return std::visit([](auto& reader) { return reader.bytes(); }, impl_->reader);
}

Upserts DebeziumDecoder::Finish() {
  return std::visit([](auto& reader) { return reader.Finish(); }, impl_->reader);
}

}  // namespace freshet
