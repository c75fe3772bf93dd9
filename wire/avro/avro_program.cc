#include "wire/avro/avro_program.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/sql_error.h"
#include "wire/avro/avro_output.h"

namespace freshet {
namespace {

// Avro's names are in ASCII.
char LowerAscii(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
}

std::string LowerAvroName(std::string_view name) {
  std::string lowered(name);
  std::ranges::transform(lowered, lowered.begin(), LowerAscii);
  return lowered;
}

// Hands out each field of a record once.
class FieldClaims {
 public:
  explicit FieldClaims(const AvroNode& record) : record_(record), taken_(record.fields.size()) {
    for (size_t i = 0; i < record.fields.size(); ++i) {
      const AvroField& field = record.fields[i];
      exact_[field.name].push_back(i);
      lowered_[LowerAvroName(field.name)].push_back(i);
      for (const std::string& alias : field.aliases) aliased_[LowerAvroName(alias)].push_back(i);
    }
  }

  const AvroField* Exactly(std::string_view name) { return Take(exact_, std::string(name)); }
  const AvroField* AnyCase(std::string_view name) { return Take(lowered_, LowerAvroName(name)); }
  const AvroField* ByAlias(std::string_view name) { return Take(aliased_, LowerAvroName(name)); }

  std::vector<const AvroField*> Match(std::span<const std::string_view> names) {
    std::vector<const AvroField*> fields(names.size());
    for (const auto rule : {&FieldClaims::Exactly, &FieldClaims::AnyCase, &FieldClaims::ByAlias}) {
      for (size_t i = 0; i < names.size(); ++i) {
        if (fields[i] == nullptr) fields[i] = (this->*rule)(names[i]);
      }
    }
    return fields;
  }

 private:
  using Index = absl::flat_hash_map<std::string, std::vector<size_t>>;

  const AvroField* Take(const Index& index, const std::string& name) {
    const auto found = index.find(name);
    if (found == index.end()) return nullptr;
    for (const size_t field : found->second) {
      if (taken_[field]) continue;
      taken_[field] = true;
      return &record_.fields[field];
    }
    return nullptr;
  }

  const AvroNode& record_;
  std::vector<bool> taken_;
  Index exact_;
  Index lowered_;
  Index aliased_;
};

const AvroField* OriginalField(const AvroNode& original, std::string_view name) {
  const AvroField* found = nullptr;
  for (const AvroNode* record : original.alternatives()) {
    for (const AvroField& field : record->fields) {
      if (field.name == name) return &field;
      if (found == nullptr && EqualAvroNames(field.name, name)) found = &field;
    }
  }
  return found;
}

}  // namespace

AvroTarget::AvroTarget(std::string target_name, const AvroNode* original, uint32_t target_slot)
    : name(std::move(target_name)),
      slot(target_slot),
      field(original != nullptr ? OriginalField(*original, name) : nullptr) {
  // Many schemas give null as the default of a type that lacks it, which here is what they mean.
  if (field != nullptr && field->default_json != "null") default_bytes = EncodeAvroDefault(*field);
}

std::vector<const AvroField*> MatchAvroFields(const AvroNode& record,
                                              std::span<const std::string_view> names) {
  return FieldClaims(record).Match(names);
}

bool EqualAvroNames(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, LowerAscii, LowerAscii);
}

AvroProgram::AvroProgram(const AvroNode& node, std::span<const AvroTarget> targets,
                         std::span<const AvroTargetGroup> groups, uint32_t spare_slot) {
  if (node.kind == AvroKind::kRecord) {
    CompileRecord(node, targets, groups, spare_slot);
  } else {
    Descend(steps_.emplace_back(Step{&node, spare_slot}), targets, groups, spare_slot);
  }
}

AvroProgram::AvroProgram(const AvroNode& node, uint32_t slot) : steps_{{&node, slot}} {}

void AvroProgram::CompileRecord(const AvroNode& record, std::span<const AvroTarget> targets,
                                std::span<const AvroTargetGroup> groups, uint32_t spare_slot) {
  steps_.reserve(record.fields.size());
  for (const AvroField& field : record.fields)
    steps_.push_back({.node = field.node, .slot = spare_slot, .field = &field});
  const auto step_of = [&](const AvroField* field) -> Step& {
    return steps_[static_cast<size_t>(field - record.fields.data())];
  };

  std::vector<std::string_view> names;
  names.reserve(targets.size() + groups.size());
  for (const AvroTarget& target : targets) names.emplace_back(target.name);
  for (const AvroTargetGroup& group : groups) names.emplace_back(group.record);
  FieldClaims claims(record);
  const std::vector<const AvroField*> fields = claims.Match(names);

  for (size_t i = 0; i < targets.size(); ++i) {
    const AvroTarget& target = targets[i];
    const AvroField* field = fields[i];
    if (target.field != nullptr) {
      for (const std::string& alias : target.field->aliases) {
        if (field == nullptr) field = claims.AnyCase(alias);
      }
    }
    if (field != nullptr) {
      step_of(field).slot = target.slot;
      matches_any_ = true;
    } else if (target.default_bytes) {
      defaults_.push_back(
          {target.slot, AvroInput(*target.default_bytes).Read(*target.field->node)});
    }
  }
  for (size_t i = 0; i < groups.size(); ++i) {
    if (const AvroField* field = fields[targets.size() + i])
      Descend(step_of(field), groups[i].targets, {}, spare_slot);
  }
}

void AvroProgram::Descend(Step& step, std::span<const AvroTarget> targets,
                          std::span<const AvroTargetGroup> groups, uint32_t spare_slot) {
  step.inner = static_cast<int32_t>(inner_.size());
  const bool is_union = step.node->kind == AvroKind::kUnion;
  for (const AvroNode* branch : is_union ? step.node->parts : std::vector{step.node}) {
    if (branch->kind == AvroKind::kRecord) {
      inner_.emplace_back(*branch, targets, groups, spare_slot);
    } else if (branch->kind == AvroKind::kNull) {
      inner_.emplace_back(*branch, spare_slot);
    } else {
      const std::string_view name = step.field != nullptr ? step.field->name : step.node->name;
      throw SqlError(SqlState::kDatatypeMismatch,
                     fmt::format("\"{}\" in the Avro schema is not a record", name));
    }
  }
}

void AvroProgram::Run(AvroInput& input, AvroValue* slots) const {
  for (const Default& absent : defaults_) slots[absent.slot] = absent.value;
  for (const Step& step : steps_) {
    try {
      if (step.inner < 0) [[likely]] {
        input.Read(*step.node, slots[step.slot]);
      } else {
        const size_t branch =
            step.node->kind == AvroKind::kUnion ? input.ReadBranch(*step.node) : 0;
        inner_[static_cast<size_t>(step.inner) + branch].Run(input, slots);
      }
    } catch (const SqlError& error) {
      if (step.field == nullptr) throw;
      throw SqlError(error.state(),
                     fmt::format("in field \"{}\", {}", step.field->name, error.message()));
    }
  }
}

}  // namespace freshet
