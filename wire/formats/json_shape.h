// A topic's messages mostly differ in their values alone. A shape is all the rest of one that was
// parsed: its names, punctuation and white space. Whatever has the same bytes there, and a scalar
// in each gap, is valid too and has the same fields, so it needs no parser, copy or look-up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/formats/json_parser.h"

namespace freshet {

class JsonShape {
 public:
  // Takes the shape of a valid `message`. The value of members[i] is to go to slots[i].
  void Learn(std::string_view message, std::span<const JsonMember> members,
             std::span<const uint32_t> slots);

  // Whether `message` has this shape. If it has, its values are in their slots of `values`; if
  // not, some of them may be. One with a nested value has no shape.
  bool Match(std::string_view message, std::span<JsonValue> values) const;

 private:
  struct Step {
    uint32_t frame_bytes;  // What comes before the value.
    uint32_t slot;
  };

  std::string frame_;  // The message without its values; empty when there is no shape.
  std::vector<Step> steps_;
};

}  // namespace freshet
