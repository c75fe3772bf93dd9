#include "sql/types/jsonb.h"

#include <algorithm>
#include <numeric>

#include "sql/types/compare.h"
#include "sql/types/value_codec.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

int CompareKeys(std::string_view left, std::string_view right) {
  return left.size() != right.size() ? Compare(left.size(), right.size()) : Compare(left, right);
}

uint16_t DepthOf(Jsonb value) {
  return value.is_scalar() ? 0 : FromCell<uint16_t>(value.bytes.substr(1));
}

template <typename T>
void AppendFixed(T value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Of parts: unlike Compare, it has no exception for an empty array.
int CompareParts(Jsonb left, Jsonb right) {
  const JsonKind kind = left.kind();
  if (kind != right.kind()) return kind < right.kind() ? -1 : 1;
  if (kind == JsonKind::kNumber) return Compare(left.number(), right.number());
  if (left.is_scalar()) return Compare(left.bytes, right.bytes);

  if (const int order = Compare(left.size(), right.size())) return order;
  const size_t cells = left.cells().size();
  for (size_t i = 0; i < cells; ++i) {
    const bool is_key = kind == JsonKind::kObject && i % 2 == 0;
    const int order = is_key ? Compare(left.key(i / 2), right.key(i / 2))
                             : CompareParts(left.element(i), right.element(i));
    if (order != 0) return order;
  }
  return 0;
}

void AppendContainer(Jsonb container, std::string& out) {
  const bool is_object = container.kind() == JsonKind::kObject;
  out += is_object ? '{' : '[';
  for (size_t i = 0; i < container.size(); ++i) {
    if (i > 0) out += ", ";
    if (is_object) {
      AppendJsonString(container.key(i), out);
      out += ": ";
    }
    AppendJsonb(is_object ? container.value(i) : container.element(i), out);
  }
  out += is_object ? '}' : ']';
}

}  // namespace

std::optional<Jsonb> Jsonb::Find(std::string_view wanted) const {
  if (kind() != JsonKind::kObject) return std::nullopt;
  size_t low = 0;
  size_t high = size();
  while (low < high) {
    const size_t middle = (low + high) / 2;
    const int order = CompareKeys(key(middle), wanted);
    if (order == 0) return value(middle);
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

void JsonbBuilder::StartPart() {
  CheckValueSize(bytes_.size() + starts_.size() * sizeof(uint32_t));
  starts_.push_back(static_cast<uint32_t>(bytes_.size()));
}

std::string_view JsonbBuilder::Part(size_t index) const {
  const size_t end = index + 1 < starts_.size() ? starts_[index + 1] : bytes_.size();
  return std::string_view(bytes_).substr(starts_[index], end - starts_[index]);
}

void JsonbBuilder::AddBool(bool value) {
  StartPart();
  AppendFixed(JsonKind::kBool, bytes_);
  AppendFixed(value, bytes_);
}

void JsonbBuilder::AddNumber(const Numeric& value) {
  StartPart();
  AppendFixed(JsonKind::kNumber, bytes_);
  const size_t start = bytes_.size();
  bytes_.resize(start + NumericCodec::Size(value));
  NumericCodec::Write(value, &bytes_[start]);
}

void JsonbBuilder::AddString(std::string_view text) {
  StartPart();
  AppendFixed(JsonKind::kString, bytes_);
  bytes_ += text;
}

void JsonbBuilder::Add(Jsonb value) {
  StartPart();
  bytes_ += value.bytes;
}

void JsonbBuilder::AddKey(std::string_view key) {
  StartPart();
  bytes_ += key;
}

void JsonbBuilder::BeginArray() { Begin(); }
void JsonbBuilder::EndArray() { End(JsonKind::kArray); }
void JsonbBuilder::BeginObject() { Begin(); }
void JsonbBuilder::EndObject() { End(JsonKind::kObject); }

void JsonbBuilder::Begin() {
  CheckJsonDepth(open_.size() + 1);
  open_.push_back(starts_.size());
}

void JsonbBuilder::OrderMembers(size_t first) {
  members_.clear();
  for (size_t key = first; key < starts_.size(); key += 2)
    members_.push_back(static_cast<uint32_t>(key));
  std::ranges::sort(members_, [this](uint32_t left, uint32_t right) {
    const int order = CompareKeys(Part(left), Part(right));
    return order != 0 ? order < 0 : left < right;
  });
  order_.clear();
  for (size_t i = 0; i < members_.size(); ++i) {
    if (i + 1 < members_.size() && Part(members_[i]) == Part(members_[i + 1])) continue;
    order_.push_back(members_[i]);
    order_.push_back(members_[i] + 1);
  }
}

// Replaces the container's parts with the one part that holds them.
void JsonbBuilder::End(JsonKind kind) {
  const size_t first = open_.back();
  open_.pop_back();
  const bool is_object = kind == JsonKind::kObject;
  if (is_object) {
    OrderMembers(first);
  } else {
    order_.resize(starts_.size() - first);
    std::iota(order_.begin(), order_.end(), static_cast<uint32_t>(first));
  }

  size_t depth = 1;
  for (size_t i = is_object ? 1 : 0; i < order_.size(); i += is_object ? 2 : 1)
    depth = std::max(depth, size_t{1} + DepthOf({Part(order_[i])}));
  CheckJsonDepth(depth);

  container_.clear();
  AppendFixed(kind, container_);
  AppendFixed(static_cast<uint16_t>(depth), container_);
  if (!order_.empty()) AppendFixed(static_cast<uint32_t>(order_.size()), container_);
  size_t end = 0;
  for (const uint32_t part : order_) {
    end += Part(part).size();
    AppendFixed(static_cast<uint32_t>(end), container_);
  }
  for (const uint32_t part : order_) container_ += Part(part);

  if (first < starts_.size()) bytes_.resize(starts_[first]);
  starts_.resize(first);
  Add({container_});
}

Jsonb JsonbBuilder::Finish(Arena& arena) {
  FRESHET_CHECK(open_.empty() && starts_.size() == 1, "{} values are not one", starts_.size());
  CheckValueSize(bytes_.size());
  const Jsonb value = {arena.Copy(bytes_)};
  Clear();
  return value;
}

void JsonbBuilder::Clear() {
  bytes_.clear();
  starts_.clear();
  open_.clear();
}

void AppendJsonb(Jsonb value, std::string& out) {
  switch (value.kind()) {
    case JsonKind::kNull:
      out += "null";
      return;
    case JsonKind::kBool:
      out += value.boolean() ? "true" : "false";
      return;
    case JsonKind::kString:
      return AppendJsonString(value.string(), out);
    case JsonKind::kNumber:
      return AppendNumeric(value.number(), out);
    case JsonKind::kArray:
    case JsonKind::kObject:
      return AppendContainer(value, out);
  }
}

int Compare(Jsonb left, Jsonb right) {
  if (SortsFirst(left) || SortsFirst(right)) return Compare(SortsFirst(right), SortsFirst(left));
  return CompareParts(left, right);
}

}  // namespace freshet
