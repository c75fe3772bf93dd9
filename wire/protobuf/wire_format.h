// Protobuf's wire format: tags, varints, fixed-width numbers and counted bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "storage/runtime/varint.h"
#include "wire/protobuf/protobuf_schema.h"

namespace freshet {

enum class WireType : uint8_t { kVarint, kFixed64, kCounted, kStartGroup, kEndGroup, kFixed32 };

WireType WireTypeOf(ProtoKind kind);
std::string_view WireTypeName(WireType type);

// A number, or some bytes. The default is the default of every type.
struct WireValue {
  bool has_bytes() const { return data != nullptr; }
  std::string_view bytes() const { return {data, bits}; }

  const char* data = nullptr;
  uint64_t bits = 0;  // The number, or the count of the bytes.
};

// Throws SqlError 22P03, which says what is wrong with some bytes.
[[noreturn]] void ThrowMalformed(std::string_view cause);

// Whatever is wrong throws as ThrowMalformed does.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  bool done() const { return at_ == end_; }
  std::string_view rest() const { return {at_, end_}; }

  [[gnu::always_inline]] uint64_t Varint() {
    if (at_ != end_ && static_cast<uint8_t>(*at_) < 0x80) [[likely]]
      return static_cast<uint8_t>(*at_++);
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      if (at_ == end_) ThrowMalformed("it ends in the middle of a number");
      const auto byte = static_cast<uint8_t>(*at_++);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    ThrowMalformed("a varint is longer than ten bytes");
  }

  // What follows `tag`. The bytes of a group are those between its start and its end.
  [[gnu::always_inline]] WireValue Value(uint64_t tag, int depth = 0) {
    const auto type = static_cast<WireType>(tag & 7);
    if (type == WireType::kVarint) return {.bits = Varint()};
    if (type == WireType::kCounted) {
      const uint64_t size = Varint();
      return {Take(size, tag), size};
    }
    if (type == WireType::kFixed64) return {.bits = Fixed<uint64_t>(tag)};
    if (type == WireType::kFixed32) return {.bits = Fixed<uint32_t>(tag)};
    const Group group = FindGroup(rest(), tag, depth);
    at_ = group.end;
    return group.value;
  }

  // Throws unless the tag has a field's number and a wire type.
  static void CheckTag(uint64_t tag);

 private:
  struct Group {
    WireValue value;
    const char* end;
  };

  // These two take no reader, so that one in a loop can stay in registers.
  static Group FindGroup(std::string_view bytes, uint64_t tag, int depth);
  [[noreturn]] static void ThrowCutShort(uint64_t tag, uint64_t size, size_t left);

  [[gnu::always_inline]] const char* Take(uint64_t size, uint64_t tag) {
    const auto left = static_cast<size_t>(end_ - at_);
    if (size > left) ThrowCutShort(tag, size, left);
    at_ += size;
    return at_ - size;
  }

  template <typename Bits>
  [[gnu::always_inline]] Bits Fixed(uint64_t tag) {
    Bits bits = 0;
    std::memcpy(&bits, Take(sizeof bits, tag), sizeof bits);
    return bits;
  }

  const char* at_;
  const char* end_;
};

inline uint64_t MakeTag(uint32_t number, WireType type) {
  return uint64_t{number} << 3 | static_cast<uint8_t>(type);
}

// Without a tag. `type` is not that of a group.
void AppendWireValue(WireType type, WireValue value, std::string& out);

// With its tag. The field's values are numbers or strings.
void AppendWireField(const ProtoField& field, WireValue value, std::string& out);

// What is appended between these two is a value of `field`: a message, a group or packed numbers.
size_t BeginNested(const ProtoField& field, std::string& out);
void EndNested(const ProtoField& field, size_t start, std::string& out);

}  // namespace freshet
