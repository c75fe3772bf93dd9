#include "wire/parquet/thrift.h"

#include <fmt/core.h>

#include <algorithm>

#include "storage/runtime/varint.h"

namespace freshet::parquet {
namespace {

constexpr size_t kLongList = 15;  // From this size on, it follows the header.
constexpr int kMaxThriftDepth = 32;
constexpr size_t kMaxThriftValues = 2'000'000;

class ThriftReader {
 public:
  explicit ThriftReader(std::string_view& in) : in_(in) {}

  ThriftValue Read(ThriftType type, int depth) {
    if (depth > kMaxThriftDepth || ++values_ > kMaxThriftValues)
      throw Damaged("its metadata is too large or too deep");
    switch (type) {
      case ThriftType::kTrue:
      case ThriftType::kFalse:
      case ThriftType::kByte:
        return {.number = TakeByte()};
      case ThriftType::kInt16:
      case ThriftType::kInt32:
      case ThriftType::kInt64:
        return {.number = UnZigZag(TakeVarint(in_))};
      case ThriftType::kDouble:
        return {.bytes = TakeBytes(in_, sizeof(double))};
      case ThriftType::kBinary:
        return {.bytes = TakeBytes(in_, TakeVarint(in_))};
      case ThriftType::kList:
      case ThriftType::kSet:
        return ReadList(depth);
      case ThriftType::kStruct:
        return ReadStruct(depth);
    }
    throw Damaged("its metadata has a value of an unknown type");
  }

 private:
  uint8_t TakeByte() { return static_cast<uint8_t>(TakeBytes(in_, 1)[0]); }

  ThriftValue ReadList(int depth) {
    const uint8_t header = TakeByte();
    uint64_t size = header >> 4;
    if (size == kLongList) size = TakeVarint(in_);
    ThriftValue list;
    for (; size > 0; --size)
      list.items.push_back(Read(static_cast<ThriftType>(header & 15), depth + 1));
    return list;
  }

  ThriftValue ReadStruct(int depth) {
    ThriftValue fields;
    int16_t id = 0;
    while (const uint8_t header = TakeByte()) {
      const int step = header >> 4;
      id = static_cast<int16_t>(step == 0 ? UnZigZag(TakeVarint(in_)) : id + step);
      const auto type = static_cast<ThriftType>(header & 15);
      const bool is_bool = type == ThriftType::kTrue || type == ThriftType::kFalse;
      fields.items.push_back(is_bool ? ThriftValue{.number = type == ThriftType::kTrue}
                                     : Read(type, depth + 1));
      fields.items.back().id = id;
    }
    return fields;
  }

  std::string_view& in_;
  size_t values_ = 0;
};

}  // namespace

void ThriftStruct::BeginField(int id, ThriftType type) {
  fields_ += static_cast<char>((id - last_id_) << 4 | static_cast<int>(type));
  last_id_ = id;
}

void ThriftStruct::BeginList(int id, ThriftType type, size_t size) {
  BeginField(id, ThriftType::kList);
  fields_ += static_cast<char>(std::min(size, kLongList) << 4 | static_cast<size_t>(type));
  if (size >= kLongList) AppendVarint(size, fields_);
}

ThriftStruct& ThriftStruct::Bool(int id, bool value) {
  BeginField(id, value ? ThriftType::kTrue : ThriftType::kFalse);
  return *this;
}

ThriftStruct& ThriftStruct::Byte(int id, int8_t value) {
  BeginField(id, ThriftType::kByte);
  fields_ += static_cast<char>(value);
  return *this;
}

ThriftStruct& ThriftStruct::Int32(int id, int32_t value) {
  BeginField(id, ThriftType::kInt32);
  AppendVarint(ZigZag(value), fields_);
  return *this;
}

ThriftStruct& ThriftStruct::Int64(int id, int64_t value) {
  BeginField(id, ThriftType::kInt64);
  AppendVarint(ZigZag(value), fields_);
  return *this;
}

ThriftStruct& ThriftStruct::Binary(int id, std::string_view value) {
  BeginField(id, ThriftType::kBinary);
  AppendSized(value, fields_);
  return *this;
}

ThriftStruct& ThriftStruct::Struct(int id, const ThriftStruct& value) {
  BeginField(id, ThriftType::kStruct);
  value.AppendTo(fields_);
  return *this;
}

ThriftStruct& ThriftStruct::List(int id, const std::vector<int32_t>& items) {
  BeginList(id, ThriftType::kInt32, items.size());
  for (const int32_t item : items) AppendVarint(ZigZag(item), fields_);
  return *this;
}

ThriftStruct& ThriftStruct::List(int id, const std::vector<std::string>& items) {
  BeginList(id, ThriftType::kBinary, items.size());
  for (const std::string& item : items) AppendSized(item, fields_);
  return *this;
}

ThriftStruct& ThriftStruct::List(int id, const std::vector<ThriftStruct>& items) {
  BeginList(id, ThriftType::kStruct, items.size());
  for (const ThriftStruct& item : items) item.AppendTo(fields_);
  return *this;
}

void ThriftStruct::AppendTo(std::string& out) const {
  out += fields_;
  out += '\0';
}

const ThriftValue& ThriftValue::operator[](int field_id) const {
  static const ThriftValue missing;
  const auto found = std::ranges::find(items, field_id, &ThriftValue::id);
  return found == items.end() ? missing : *found;
}

SqlError Damaged(std::string_view cause) {
  return {SqlState::kDataCorrupted, fmt::format("not a valid Parquet file: {}", cause)};
}

std::string_view TakeBytes(std::string_view& in, size_t count) {
  if (count > in.size()) throw Damaged("a part of it ends too soon");
  const std::string_view taken = in.substr(0, count);
  in.remove_prefix(count);
  return taken;
}

uint64_t TakeVarint(std::string_view& in) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(TakeBytes(in, 1)[0]);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw Damaged("a number is too long");
}

ThriftValue TakeThriftStruct(std::string_view& in) {
  return ThriftReader(in).Read(ThriftType::kStruct, 0);
}

}  // namespace freshet::parquet
