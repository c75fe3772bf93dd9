// A writer's record, compiled against the fields that are to be read from it. All names are matched
// here, once, and a message then only runs the steps.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/avro/avro_input.h"
#include "wire/avro/avro_schema.h"

namespace freshet {

// A column, or a field of a STRUCT.
struct AvroTarget {
  // Takes aliases and the default from the field of its name in `original`, if that has one.
  AvroTarget(std::string target_name, const AvroNode* original, uint32_t target_slot);

  std::string name;
  uint32_t slot;                     // Where its value goes.
  const AvroField* field = nullptr;  // In the schema that the columns were made from.
  std::optional<std::string> default_bytes;
};

// The targets that are in a record within the message.
struct AvroTargetGroup {
  std::string record;
  std::vector<AvroTarget> targets;
};

// For each of `names`, the record's field that has it: exactly, or else ignoring case, or else as
// an alias. A field goes to one name only.
std::vector<const AvroField*> MatchAvroFields(const AvroNode& record,
                                              std::span<const std::string_view> names);

bool EqualAvroNames(std::string_view left, std::string_view right);  // Ignoring case.

// The schema and the targets outlive it.
class AvroProgram {
 public:
  // `node` is a record, or a union of records and null. What no target takes goes to `spare_slot`.
  AvroProgram(const AvroNode& node, std::span<const AvroTarget> targets,
              std::span<const AvroTargetGroup> groups, uint32_t spare_slot);

  // Puts the whole value in one slot.
  AvroProgram(const AvroNode& node, uint32_t slot);

  bool matches_any() const { return matches_any_; }

  // Leaves alone the slots of targets that get no value. Throws as AvroInput does.
  void Run(AvroInput& input, AvroValue* slots) const;

 private:
  struct Step {
    const AvroNode* node;
    uint32_t slot;
    int32_t inner = -1;  // If not negative, the first of the programs that read the value instead.
    const AvroField* field = nullptr;
  };

  struct Default {
    uint32_t slot;
    AvroValue value;
  };

  void CompileRecord(const AvroNode& record, std::span<const AvroTarget> targets,
                     std::span<const AvroTargetGroup> groups, uint32_t spare_slot);
  void Descend(Step& step, std::span<const AvroTarget> targets,
               std::span<const AvroTargetGroup> groups, uint32_t spare_slot);

  std::vector<Step> steps_;
  std::vector<AvroProgram> inner_;  // For a step, one for each branch of its union.
  std::vector<Default> defaults_;
  bool matches_any_ = false;
};

}  // namespace freshet
