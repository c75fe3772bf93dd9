// Exact sums of values that no fixed-size integer can hold, kept so that a retraction is exact.
//
// Rule:  a value is split into 64-bit amounts, each with a key that says what it is worth (such as
//        a power of two), and the same value always splits the same way. Amounts of one key are
//        added up in 128 bits. Nothing is rounded or carried until a result is asked for.
// State: per group, a list of (key, sum, count), ascending by key. Values of like size share keys,
//        so a list usually has one to three parts, of 32 bytes each.
// Cost:  a walk of the group's list per row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sql/functions/accumulators.h"

namespace freshet {

// An accumulator's state, to which a subclass adds the splitting and the results.
class PartialSums : public MergingAccumulator {
 public:
  struct Part {
    bool is_empty() const { return sum == 0 && count == 0; }

    Int128 sum;
    int64_t count;  // Each value counts in one of its parts.
    int32_t key;
    uint32_t next;
  };

  void Resize(size_t groups) final { heads_.resize(groups, kNone); }
  Column Results(std::span<const uint32_t> groups, RowErrors* errors) const final;
  void Save(std::span<const uint32_t> groups, std::span<std::string> outs) const final;
  void Load(std::span<const uint32_t> groups, std::span<const char*> ins) final;
  void Merge(uint32_t group, const char*& in) final;
  size_t bytes() const final;

 protected:
  static constexpr uint32_t kNone = ~uint32_t{0};

  explicit PartialSums(Type result) : result_(result) {}

  // Returns the part's index. That may be passed as `previous` for a greater key of the same group,
  // to start the walk there.
  uint32_t Add(uint32_t group, int32_t key, Int128 amount, int64_t count,
               uint32_t previous = kNone) {
    uint32_t index = LinkAfter(group, previous);
    while (index != kNone && parts_[index].key < key) {
      previous = index;
      index = parts_[index].next;
    }
    if (index == kNone || parts_[index].key != key) index = Insert(group, key, previous);
    AddWrapping(parts_[index].sum, amount);
    parts_[index].count += count;
    return index;
  }

  // Adds the result for the parts, none of them empty, of `count` > 0 values. `limbs` is scratch.
  virtual void AppendResult(std::span<const Part> parts, int64_t count, std::vector<Int128>& limbs,
                            ColumnBuilder& out) const = 0;

 private:
  uint32_t& LinkAfter(uint32_t group, uint32_t previous) {
    return previous == kNone ? heads_[group] : parts_[previous].next;
  }
  uint32_t Insert(uint32_t group, int32_t key, uint32_t previous);
  void ListParts(uint32_t group, std::vector<Part>& parts) const;
  void Clear(uint32_t group);

  Type result_;
  std::vector<uint32_t> heads_;  // By group.
  std::vector<Part> parts_;
  uint32_t first_free_ = kNone;
};

// Rewrites the number that is the sum of limbs[i] * kBase^i as the digits of its magnitude, without
// leading zeros. Returns whether it is negative.
template <int64_t kBase>
bool CarryLimbs(std::vector<Int128>& limbs) {
  const auto drop_leading_zeros = [&] {
    while (!limbs.empty() && limbs.back() == 0) limbs.pop_back();
  };
  for (size_t i = 0; i < limbs.size(); ++i) {
    const Int128 carry = limbs[i] / kBase;
    if (carry == 0) continue;
    if (i + 1 == limbs.size()) limbs.push_back(0);
    limbs[i] -= carry * kBase;
    limbs[i + 1] += carry;
  }
  drop_leading_zeros();

  // Each limb now outweighs all of those below it, but their signs may differ.
  const bool is_negative = !limbs.empty() && limbs.back() < 0;
  bool borrows = false;
  for (Int128& limb : limbs) {
    limb = (is_negative ? -limb : limb) - int{borrows};
    borrows = limb < 0;
    if (borrows) limb += kBase;
  }
  drop_leading_zeros();
  return is_negative;
}

}  // namespace freshet
