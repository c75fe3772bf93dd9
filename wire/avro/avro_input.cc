#include "wire/avro/avro_input.h"

#include <fmt/core.h>

#include <bit>

#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

constexpr std::string_view kEndsEarly = "it ends in the middle of a value";

}  // namespace

AvroValue AvroInput::Read(const AvroNode& node) {
  AvroValue value;
  Read(node, value);
  return value;
}

bool AvroInput::CheckUtf8AndFindNul(std::string_view text) {
  if (IsValidText(text)) return false;
  while (true) {
    const size_t nul = text.find('\0');
    if (!IsValidText(text.substr(0, nul))) Refuse("a string is not valid UTF-8");
    if (nul == std::string_view::npos) return true;
    text.remove_prefix(nul + 1);
  }
}

uint64_t AvroInput::ReadLongVarint() {
  const char* at = at_;
  uint64_t value = 0;
  if (remaining() >= sizeof value) {
    // Up to eight bytes are read without a branch on their number.
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    if (const uint64_t last_bytes = ~word & 0x8080808080808080) {
      at_ += std::countr_zero(last_bytes) / 8 + 1;
      word &= last_bytes ^ (last_bytes - 1);
      word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
      word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
      return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
    }
  }
  for (int shift = 0; at != end_; shift += 7) {
    const auto byte = static_cast<uint8_t>(*at++);
    if (shift == 63 && byte > 1) Refuse("a long has more than 64 bits");
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) {
      at_ = at;
      return value;
    }
  }
  Refuse(kEndsEarly);
}

void AvroInput::ReadOther(const AvroNode& node, AvroValue& value) {
  switch (node.kind) {
    case AvroKind::kBoolean:
      value.integer = static_cast<uint8_t>(Take(1)[0]);
      if (value.integer > 1) Refuse("a boolean is neither 0 nor 1");
      break;
    case AvroKind::kFloat:
      value.bytes = Take(sizeof(float));
      break;
    case AvroKind::kBytes:
      value.bytes = ReadBytes();
      break;
    case AvroKind::kFixed:
      value.bytes = Take(static_cast<int64_t>(node.size));
      break;
    case AvroKind::kEnum:
      value.integer = ReadLong();
      if (static_cast<uint64_t>(value.integer) >= node.symbols.size())
        RefuseIndex("symbol", value.integer, node);
      break;
    default: {
      const char* start = at_;
      SkipNested(node);
      value.bytes = {start, at_};
    }
  }
}

// A block's size would let us jump over it, but a message must be as broken for one view as for
// another.
void AvroInput::SkipNested(const AvroNode& node) {
  if (++depth_ > kMaxAvroDepth)
    Refuse(fmt::format("it is nested more than {} deep", kMaxAvroDepth));
  AvroValue part;
  if (node.kind == AvroKind::kRecord) {
    Spend(node.fields.size());
    for (const AvroField& field : node.fields) Read(*field.node, part);
  } else {
    for (AvroItems items(*this); items.Next();) {
      if (node.kind == AvroKind::kMap) ReadString(part);
      Read(node.item(), part);
    }
  }
  --depth_;
}

void AvroInput::Spend(uint64_t values) {
  if (values > values_left_) Refuse("it claims more values than a message of its size may hold");
  values_left_ -= values;
}

void AvroInput::Refuse(std::string_view cause) {
  throw SqlError(SqlState::kInvalidBinaryRepresentation, std::string(cause));
}

void AvroInput::RefuseIndex(std::string_view what, int64_t index, const AvroNode& node) {
  Refuse(fmt::format("{} has no {} {}", node.name, what, index));
}

void AvroInput::RefuseLength(int64_t size) const {
  if (size < 0) Refuse(fmt::format("a length is negative ({})", size));
  Refuse(fmt::format("{}, which needs {} bytes and has {}", kEndsEarly, size, remaining()));
}

AvroValue AvroItems::ReadKey() {
  static const AvroNode kKey = {.kind = AvroKind::kString, .name = "string"};
  return input_.Read(kKey);
}

bool AvroItems::StartBlock() {
  if (block_end_ != nullptr && block_end_ != input_.at_)
    AvroInput::Refuse("a block's items do not have the size that it gives");
  block_end_ = nullptr;
  const int64_t count = input_.ReadLong();
  left_ = count < 0 ? 0 - static_cast<uint64_t>(count) : static_cast<uint64_t>(count);
  input_.Spend(left_);
  if (count < 0) {
    const std::string_view block = input_.ReadBytes();
    block_end_ = input_.at_;
    input_.at_ = block.data();
  }
  return count != 0;
}

}  // namespace freshet
