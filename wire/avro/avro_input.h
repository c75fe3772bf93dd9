// Reads Avro's binary encoding, checking all that it passes. Nothing here reads past the end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "storage/runtime/varint.h"
#include "wire/avro/avro_schema.h"
#include "wire/formats/plain_ascii.h"

namespace freshet {

// Of records, arrays and maps inside one another in a message.
inline constexpr int kMaxAvroDepth = 500;

// Nulls and empty records take no bytes, so a message's size does not bound the work that it makes.
// It may have this many items and nested fields, and so many more for each of its bytes.
inline constexpr size_t kAvroValuesPerMessage = 65'536;
inline constexpr size_t kAvroValuesPerByte = 16;

// A value as it stands in a message. A union has been resolved to its branch.
struct AvroValue {
  bool is_null() const { return kind == AvroKind::kNull; }

  template <typename Float>
  Float as_float() const {
    Float value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  AvroKind kind = AvroKind::kNull;  // That of `node`, which a null need not have.
  bool in_wide_union = false;
  bool has_nul = false;  // Of a string, which is otherwise valid text.
  const AvroNode* node = nullptr;
  int64_t integer = 0;     // A boolean, int or long, or the place of an enum's symbol.
  std::string_view bytes;  // The contents of bytes and strings, or else the whole encoding.
};

// Throws SqlError with the cause if the bytes are not what the schema says.
class AvroInput {
 public:
  explicit AvroInput(std::string_view bytes)
      : at_(bytes.data()),
        end_(bytes.data() + bytes.size()),
        values_left_(kAvroValuesPerMessage + kAvroValuesPerByte * bytes.size()) {}

  // To go through the parts of a value that was read, and so checked, before.
  explicit AvroInput(const AvroValue& nested) : AvroInput(nested.bytes) { values_left_ = SIZE_MAX; }

  size_t remaining() const { return static_cast<size_t>(end_ - at_); }

  [[gnu::always_inline]] void Read(const AvroNode& declared, AvroValue& value) {
    const AvroNode& node =
        declared.kind == AvroKind::kUnion ? *declared.parts[ReadBranch(declared)] : declared;
    value.kind = node.kind;
    value.in_wide_union = declared.is_wide;
    value.node = &node;
    switch (node.kind) {
      case AvroKind::kNull:
        return;
      case AvroKind::kInt:
        value.integer = ReadInt();
        return;
      case AvroKind::kLong:
        value.integer = ReadLong();
        return;
      case AvroKind::kString:
        return ReadString(value);
      case AvroKind::kDouble:
        value.bytes = Take(sizeof(double));
        return;
      default:
        return ReadOther(node, value);
    }
  }

  AvroValue Read(const AvroNode& node);

  int64_t ReadLong() {
    if (at_ != end_ && static_cast<signed char>(*at_) >= 0)
      return UnZigZag(static_cast<uint8_t>(*at_++));
    return UnZigZag(ReadLongVarint());
  }

  int32_t ReadInt() {
    const int64_t value = ReadLong();
    if (value != static_cast<int32_t>(value)) [[unlikely]]
      Refuse("an int has more than 32 bits");
    return static_cast<int32_t>(value);
  }

  size_t ReadBranch(const AvroNode& node) {
    const int64_t branch = ReadLong();
    if (static_cast<uint64_t>(branch) >= node.parts.size()) [[unlikely]]
      RefuseIndex("branch", branch, node);
    return static_cast<size_t>(branch);
  }

  std::string_view ReadBytes() { return Take(ReadLong()); }

  void ReadString(AvroValue& value) {
    value.bytes = ReadBytes();
    value.has_nul = !IsAsciiWithoutNul(value.bytes) && CheckUtf8AndFindNul(value.bytes);
  }

 private:
  friend class AvroItems;

  std::string_view Take(int64_t size) {
    if (static_cast<uint64_t>(size) > remaining()) [[unlikely]]
      RefuseLength(size);
    at_ += size;
    return {at_ - size, static_cast<size_t>(size)};
  }

  static bool CheckUtf8AndFindNul(std::string_view text);
  uint64_t ReadLongVarint();
  void ReadOther(const AvroNode& node, AvroValue& value);
  void SkipNested(const AvroNode& node);
  void Spend(uint64_t values);

  [[noreturn]] static void Refuse(std::string_view cause);
  [[noreturn]] static void RefuseIndex(std::string_view what, int64_t index, const AvroNode& node);
  [[noreturn]] void RefuseLength(int64_t size) const;

  const char* at_;
  const char* end_;
  size_t values_left_;
  int depth_ = 0;
};

// Goes through the blocks of an array or map. The caller reads each item, after a map's key.
//
//   for (AvroItems items(input); items.Next();) Use(input.Read(node.item()));
class AvroItems {
 public:
  explicit AvroItems(AvroInput& input) : input_(input) {}

  bool Next() {
    if (left_ == 0 && !StartBlock()) return false;
    --left_;
    return true;
  }

  AvroValue ReadKey();

 private:
  bool StartBlock();

  AvroInput& input_;
  uint64_t left_ = 0;
  const char* block_end_ = nullptr;  // If the block gave its size.
};

}  // namespace freshet
