#include "sql/functions/partial_sums.h"

#include <utility>

namespace freshet {

Column PartialSums::Results(std::span<const uint32_t> groups, RowErrors* errors) const {
  std::vector<Part> parts;
  std::vector<Int128> limbs;
  return CollectResults(result_, groups, errors, [&](uint32_t group, ColumnBuilder& out) {
    ListParts(group, parts);
    int64_t count = 0;
    for (const Part& part : parts) count += part.count;
    if (count > 0) {
      AppendResult(parts, count, limbs, out);
    } else {
      out.AppendNull();
    }
  });
}

void PartialSums::Save(std::span<const uint32_t> groups, std::span<std::string> outs) const {
  std::vector<Part> parts;
  for (size_t i = 0; i < groups.size(); ++i) {
    ListParts(groups[i], parts);
    AppendVarint(parts.size(), outs[i]);
    for (const Part& part : parts) {
      AppendVarint(ZigZag(part.key), outs[i]);
      AppendVarint(ZigZag(part.count), outs[i]);
      AppendInt128(part.sum, outs[i]);
    }
  }
}

void PartialSums::Load(std::span<const uint32_t> groups, std::span<const char*> ins) {
  for (size_t i = 0; i < groups.size(); ++i) {
    Clear(groups[i]);
    Merge(groups[i], ins[i]);
  }
}

void PartialSums::Merge(uint32_t group, const char*& in) {
  uint32_t previous = kNone;
  for (uint64_t left = ReadVarint(in); left > 0; --left) {
    const auto key = static_cast<int32_t>(UnZigZag(ReadVarint(in)));
    const int64_t count = UnZigZag(ReadVarint(in));
    previous = Add(group, key, ReadInt128(in), count, previous);
  }
}

size_t PartialSums::bytes() const {
  return heads_.capacity() * sizeof(uint32_t) + parts_.capacity() * sizeof(Part);
}

uint32_t PartialSums::Insert(uint32_t group, int32_t key, uint32_t previous) {
  uint32_t index = first_free_;
  if (index != kNone) {
    first_free_ = parts_[index].next;
  } else {
    index = static_cast<uint32_t>(parts_.size());
    parts_.emplace_back();
  }
  parts_[index] = {.key = key, .next = std::exchange(LinkAfter(group, previous), index)};
  return index;
}

void PartialSums::ListParts(uint32_t group, std::vector<Part>& parts) const {
  parts.clear();
  for (uint32_t index = heads_[group]; index != kNone; index = parts_[index].next) {
    if (!parts_[index].is_empty()) parts.push_back(parts_[index]);
  }
}

void PartialSums::Clear(uint32_t group) {
  while (heads_[group] != kNone) {
    const uint32_t index = heads_[group];
    heads_[group] = parts_[index].next;
    parts_[index].next = std::exchange(first_free_, index);
  }
}

}  // namespace freshet
