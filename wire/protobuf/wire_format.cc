#include "wire/protobuf/wire_format.h"

#include <fmt/core.h>

#include "sql/types/sql_error.h"

namespace freshet {

WireType WireTypeOf(ProtoKind kind) {
  switch (kind) {
    case ProtoKind::kDouble:
    case ProtoKind::kFixed64:
    case ProtoKind::kSfixed64:
      return WireType::kFixed64;
    case ProtoKind::kFloat:
    case ProtoKind::kFixed32:
    case ProtoKind::kSfixed32:
      return WireType::kFixed32;
    case ProtoKind::kString:
    case ProtoKind::kBytes:
    case ProtoKind::kMessage:
      return WireType::kCounted;
    case ProtoKind::kGroup:
      return WireType::kStartGroup;
    default:
      return WireType::kVarint;
  }
}

std::string_view WireTypeName(WireType type) {
  constexpr std::string_view kNames[] = {"VARINT", "I64", "LEN", "SGROUP", "EGROUP", "I32"};
  return kNames[static_cast<size_t>(type)];
}

void ThrowMalformed(std::string_view cause) {
  throw SqlError(SqlState::kInvalidBinaryRepresentation, std::string(cause));
}

void WireReader::CheckTag(uint64_t tag) {
  if (tag >> 3 == 0 || tag >> 32 != 0)
    ThrowMalformed(fmt::format("{} is not a field number", tag >> 3));
  if ((tag & 7) > static_cast<uint8_t>(WireType::kFixed32))
    ThrowMalformed(fmt::format("field {} has the unknown wire type {}", tag >> 3, tag & 7));
}

WireReader::Group WireReader::FindGroup(std::string_view bytes, uint64_t tag, int depth) {
  if (static_cast<WireType>(tag & 7) != WireType::kStartGroup)
    ThrowMalformed(fmt::format("group {} ends without having started", tag >> 3));
  if (depth >= kMaxProtobufDepth)
    ThrowMalformed(fmt::format("groups are nested more than {} deep", kMaxProtobufDepth));
  const uint64_t end_tag = MakeTag(static_cast<uint32_t>(tag >> 3), WireType::kEndGroup);
  for (WireReader reader(bytes); !reader.done();) {
    const size_t size = bytes.size() - reader.rest().size();
    const uint64_t inner_tag = reader.Varint();
    if (inner_tag == end_tag) return {{bytes.data(), size}, reader.at_};
    CheckTag(inner_tag);
    reader.Value(inner_tag, depth + 1);
  }
  ThrowMalformed(fmt::format("it ends in the middle of group {}", tag >> 3));
}

void WireReader::ThrowCutShort(uint64_t tag, uint64_t size, size_t left) {
  ThrowMalformed(fmt::format("it ends in the middle of field {}, after {} of its {} bytes",
                             tag >> 3, left, size));
}

void AppendWireValue(WireType type, WireValue value, std::string& out) {
  if (type == WireType::kFixed64 || type == WireType::kFixed32) {
    out.append(reinterpret_cast<const char*>(&value.bits), type == WireType::kFixed64 ? 8 : 4);
    return;
  }
  AppendVarint(value.bits, out);
  if (type == WireType::kCounted) out += value.bytes();
}

void AppendWireField(const ProtoField& field, WireValue value, std::string& out) {
  const WireType type = WireTypeOf(field.kind);
  AppendVarint(MakeTag(field.number, type), out);
  AppendWireValue(type, value, out);
}

size_t BeginNested(const ProtoField& field, std::string& out) {
  const bool is_group = field.kind == ProtoKind::kGroup;
  AppendVarint(MakeTag(field.number, is_group ? WireType::kStartGroup : WireType::kCounted), out);
  if (!is_group) out += '\0';  // Most lengths take one byte.
  return out.size();
}

void EndNested(const ProtoField& field, size_t start, std::string& out) {
  if (field.kind == ProtoKind::kGroup)
    return AppendVarint(MakeTag(field.number, WireType::kEndGroup), out);
  std::string length;
  AppendVarint(out.size() - start, length);
  out.replace(start - 1, 1, length);
}

}  // namespace freshet
