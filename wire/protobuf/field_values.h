// Sorts the bytes of one message by field. It looks inside none of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "wire/protobuf/protobuf_schema.h"
#include "wire/protobuf/wire_format.h"

namespace freshet {

// Fields go by their place in the message type. Values point into the message, and whatever is
// wrong with it throws SqlError. One that is used again and again stops allocating.
class FieldValues {
 public:
  void Read(const ProtoMessage& type, std::string_view message);

  bool Has(size_t field) const { return values_[field].reading == reading_; }

  // Of a field that holds one number or string: the last that was written, or else the default.
  WireValue Last(size_t field) const { return Has(field) ? values_[field].first : WireValue(); }

  // Of any field that is not repeated. The parts of a message are merged, into bytes that last
  // until the next call.
  WireValue Single(size_t field) {
    if (!Has(field)) return {};
    return values_[field].second == kNoMore ? values_[field].first : Merge(field);
  }

  // Calls visit(WireValue) with each element of a repeated field, packed or not.
  template <typename Visit>
  void ForEach(size_t field, Visit visit) const {
    const ProtoField& declared = type_->fields[field];
    const WireType type = WireTypeOf(declared.kind);
    const bool holds_numbers = type != WireType::kCounted && type != WireType::kStartGroup;
    ForEachWritten(field, [&](WireValue value) {
      if (!holds_numbers || !value.has_bytes()) return visit(value);
      for (WireReader packed(value.bytes()); !packed.done();)
        visit(packed.Value(MakeTag(declared.number, type)));
    });
  }

 private:
  static constexpr uint32_t kNoMore = ~uint32_t{0};

  // A field's first value, and the ends of the list of its others in `later_`.
  struct Values {
    WireValue first;
    uint64_t reading = 0;  // They are stale unless this is the current one.
    uint32_t second = kNoMore;
    uint32_t last = kNoMore;
  };
  struct Later {
    WireValue value;
    uint32_t next = kNoMore;
  };

  template <typename Visit>
  void ForEachWritten(size_t field, Visit visit) const {
    if (!Has(field)) return;
    visit(values_[field].first);
    for (uint32_t at = values_[field].second; at != kNoMore; at = later_[at].next)
      visit(later_[at].value);
  }

  const ProtoSlot* FindRareSlot(uint64_t tag) const;
  void Add(uint32_t field, WireValue value);
  WireValue Merge(size_t field);

  const ProtoMessage* type_ = nullptr;
  uint64_t reading_ = 0;  // Counts the calls of Read, so that none has to clear `values_`.
  std::vector<Values> values_;
  std::vector<Later> later_;
  std::vector<uint32_t> oneof_members_;
  std::string merged_;
};

}  // namespace freshet
