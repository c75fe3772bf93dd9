#include "wire/formats/json_shape.h"

#include <cstring>

namespace freshet {
namespace {

template <typename Word>
bool SameWord(const char* left, const char* right) {
  return std::memcmp(left, right, sizeof(Word)) == 0;
}

// A few overlapping loads. For names this short, calling memcmp would cost more than comparing.
inline bool SameBytes(const char* left, const char* right, size_t size) {
  if (size >= sizeof(uint64_t)) {
    const size_t last = size - sizeof(uint64_t);
    for (size_t at = 0; at < last; at += sizeof(uint64_t)) {
      if (!SameWord<uint64_t>(left + at, right + at)) return false;
    }
    return SameWord<uint64_t>(left + last, right + last);
  }
  for (size_t at = 0; at < size; ++at) {
    if (left[at] != right[at]) return false;
  }
  return true;
}

}  // namespace

void JsonShape::Learn(std::string_view message, std::span<const JsonMember> members,
                      std::span<const uint32_t> slots) {
  frame_.clear();
  steps_.clear();
  const char* at = message.data();
  for (size_t i = 0; i < members.size(); ++i) {
    const JsonValue& value = members[i].value;
    if (value.kind == JsonValue::Kind::kNested) {
      frame_.clear();
      return;
    }
    frame_.append(at, value.text.data());
    steps_.push_back({static_cast<uint32_t>(value.text.data() - at), slots[i]});
    at = value.text.data() + value.text.size();
  }
  frame_.append(at, message.data() + message.size());
}

bool JsonShape::Match(std::string_view message, std::span<JsonValue> values) const {
  if (frame_.empty()) return false;
  const char* at = message.data();
  const char* end = at + message.size();
  const char* frame = frame_.data();
  for (const Step step : steps_) {
    if (end - at <= step.frame_bytes || !SameBytes(at, frame, step.frame_bytes)) return false;
    frame += step.frame_bytes;
    at = ScanScalar(at + step.frame_bytes, end, values[step.slot]);
    if (at == nullptr) return false;
  }
  const ptrdiff_t closing_bytes = frame_.data() + frame_.size() - frame;
  return end - at == closing_bytes && SameBytes(at, frame, static_cast<size_t>(closing_bytes));
}

}  // namespace freshet
