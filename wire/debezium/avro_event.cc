#include "wire/debezium/avro_event.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "wire/avro/avro_meanings.h"
#include "wire/avro/avro_text.h"

namespace freshet {
namespace {

constexpr uint32_t kOpSlot = 0;
constexpr uint32_t kLsnSlot = 1;
constexpr uint32_t kFirstBeforeSlot = 2;

constexpr std::array<std::string_view, 3> kNoticeRecords = {"Heartbeat", "TransactionMetadataValue",
                                                            "SchemaChangeValue"};

std::vector<AvroColumn> MakeAvroColumns(std::span<const MessageField> fields) {
  std::vector<AvroColumn> columns;
  columns.reserve(fields.size());
  for (const MessageField& field : fields) columns.emplace_back(field.type, std::nullopt, nullptr);
  return columns;
}

std::vector<AvroPath> KeyPaths(std::span<const MessageField> fields,
                               std::span<const uint32_t> key) {
  std::vector<AvroPath> paths;
  paths.reserve(key.size());
  for (const uint32_t column : key) paths.push_back({.name = fields[column].name});
  return paths;
}

std::vector<AvroPath> EventPaths(std::span<const MessageField> fields,
                                 std::span<const uint32_t> key) {
  std::vector<AvroPath> paths = {{.name = "op"}, {.name = "lsn", .within = "source"}};
  for (const uint32_t column : key) paths.push_back({fields[column].name, "before"});
  for (const MessageField& field : fields) paths.push_back({field.name, "after"});
  return paths;
}

AvroScanner ScannerOfAll(std::span<const AvroPath> paths, const SchemaLookup& lookup,
                         std::vector<AvroColumn>& columns) {
  std::vector<uint32_t> wanted(paths.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  const auto marking_outages = [lookup](int32_t id) {
    try {
      return lookup(id);
    } catch (const SqlError& error) {
      throw RegistryOutage{error};
    }
  };
  return {paths, wanted, std::nullopt, marking_outages, columns};
}

void ScanSound(AvroScanner& scanner, std::string_view message, std::string_view where) {
  if (const DecodeFault* fault = scanner.Scan(message))
    throw SqlError(SqlState::kDataException, std::string(where) + fault->message);
}

bool IsAvroText(const AvroValue& value, std::string_view text) {
  return (value.kind == AvroKind::kString || value.kind == AvroKind::kBytes) && value.bytes == text;
}

bool IsAvroNumber(const AvroValue& value, int number) {
  if (value.kind == AvroKind::kInt || value.kind == AvroKind::kLong) return value.integer == number;
  if (value.is_null() || !IsAvroDecimal(value.node->meaning)) return false;
  Arena arena;
  return Compare(AvroToNumeric(value, arena), Numeric::FromInt64(number)) == 0;
}

// It has the placeholder as its only key or item, or a number for each of the placeholder's bytes.
bool IsUnavailableCollection(const AvroValue& collection) {
  AvroInput input(collection);
  AvroItems items(input);
  if (!items.Next()) return false;
  if (collection.kind == AvroKind::kMap) return items.ReadKey().bytes == kUnavailableValue;

  AvroValue item = input.Read(collection.node->item());
  if (IsAvroText(item, kUnavailableValue) || IsAvroText(item, kUnavailableUuid))
    return !items.Next();
  size_t matched = 0;
  while (matched < kUnavailableValue.size() && IsAvroNumber(item, kUnavailableValue[matched++])) {
    if (!items.Next()) return matched == kUnavailableValue.size();
    item = input.Read(collection.node->item());
  }
  return false;
}

}  // namespace

AvroEvent::AvroEvent(std::span<const MessageField> fields, std::span<const uint32_t> key,
                     const SchemaLookup& lookup)
    : columns_(MakeAvroColumns(fields)),
      key_places_(fields.size()),
      key_size_(static_cast<uint32_t>(key.size())),
      key_(ScannerOfAll(KeyPaths(fields, key), lookup, columns_)),
      event_(ScannerOfAll(EventPaths(fields, key), lookup, columns_)) {
  for (uint32_t place = 0; place < key_size_; ++place) key_places_[key[place]] = place;
}

bool AvroEvent::Read(std::string_view message) {
  if (message.empty()) return false;
  ScanSound(event_, message, "");
  return true;
}

bool AvroEvent::ReadKey(std::string_view key) {
  if (!key.starts_with('\0')) return false;
  ScanSound(key_, key, "in the key, ");
  return true;
}

// A record that is null cannot be told from one of nulls, but that would have no key.
bool AvroEvent::ReadRow(EventPart part) const {
  const std::span<const AvroValue> rows = event_.values().subspan(kFirstBeforeSlot);
  return !std::ranges::all_of(
      part == EventPart::kBefore ? rows.first(key_size_) : rows.subspan(key_size_),
      &AvroValue::is_null);
}

std::optional<std::string_view> AvroEvent::op() const {
  const AvroValue& letter = event_.values()[kOpSlot];
  return letter.kind == AvroKind::kString ? std::optional(letter.bytes) : std::nullopt;
}

bool AvroEvent::IsNotice() const {
  const AvroNode& record = event_.writer();
  return record.name.starts_with("io.debezium.") &&
         std::ranges::count(kNoticeRecords, record.short_name()) > 0;
}

std::optional<int64_t> AvroEvent::Lsn() const {
  const AvroValue& lsn = event_.values()[kLsnSlot];
  return lsn.kind == AvroKind::kLong ? std::optional(lsn.integer) : std::nullopt;
}

bool AvroEvent::Changes(uint32_t column) const {
  const AvroValue& before = value(EventPart::kBefore, column);
  const AvroValue& after = value(EventPart::kAfter, column);
  if (before.kind != after.kind) return true;
  switch (after.kind) {
    case AvroKind::kBoolean:
    case AvroKind::kInt:
    case AvroKind::kLong:
    case AvroKind::kEnum:
      return before.integer != after.integer;
    default:
      return before.bytes != after.bytes;
  }
}

bool AvroEvent::IsUnavailable(EventPart part, uint32_t column) const {
  const AvroValue& given = value(part, column);
  if (given.kind == AvroKind::kArray || given.kind == AvroKind::kMap)
    return IsUnavailableCollection(given);
  return (given.kind == AvroKind::kString || given.kind == AvroKind::kBytes) &&
         IsUnavailableText(given.bytes);
}

std::string AvroEvent::Show(EventPart part, uint32_t column) const {
  return DescribeAvroValue(value(part, column));
}

const AvroValue& AvroEvent::value(EventPart part, uint32_t column) const {
  if (part == EventPart::kKey) return key_.values()[key_places_[column]];
  const uint32_t place = part == EventPart::kBefore ? key_places_[column] : key_size_ + column;
  return event_.values()[kFirstBeforeSlot + place];
}

}  // namespace freshet
