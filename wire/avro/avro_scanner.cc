#include "wire/avro/avro_scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/json.h"
#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

constexpr size_t kMaxAvroMessageBytes = size_t{64} << 20;

// Past either, all that were compiled are forgotten.
constexpr size_t kMaxCompiledSchemas = 1024;
constexpr size_t kMaxCompiledSchemaBytes = size_t{32} << 20;

bool LooksLikeJson(std::string_view message) {
  const std::string_view text = Json{message}.trimmed().bytes;
  const bool is_object = text.starts_with('{') && text.ends_with('}');
  return (is_object || (text.starts_with('[') && text.ends_with(']'))) && IsValidText(text);
}

// Other framings, which would otherwise be blamed on the schema.
std::optional<std::string_view> RecognizeForeign(std::string_view message) {
  if (LooksLikeJson(message)) return "it looks like JSON, which needs ENCODE JSON";
  if (message.starts_with("Obj\x01")) return "it looks like a whole Avro container file";
  if (message.starts_with("\xc3\x01"))
    return "it looks like Avro's single-object encoding, which is not supported";
  return std::nullopt;
}

}  // namespace

AvroScanner::AvroScanner(std::span<const AvroPath> fields, std::span<const uint32_t> wanted,
                         const std::optional<RegisteredSchema>& schema, SchemaLookup lookup,
                         std::vector<AvroColumn>& columns)
    : lookup_(std::move(lookup)),
      columns_(columns),
      originals_(fields.size()),
      values_(wanted.size() + 1),
      unwanted_(static_cast<uint32_t>(wanted.size())) {
  FRESHET_CHECK(lookup_ || schema, "an Avro scanner has no schema");
  if (schema) original_.emplace(*schema);
  std::vector<uint32_t> slots(fields.size(), unwanted_);
  for (uint32_t slot = 0; slot < unwanted_; ++slot) slots[wanted[slot]] = slot;
  for (size_t i = 0; i < fields.size(); ++i) originals_[i] = AddTarget(fields[i], slots[i]);
  if (!lookup_ && original_) bare_program_ = Compile(original_->root());
}

const DecodeFault* AvroScanner::Scan(std::string_view message) {
  if (message.size() > kMaxAvroMessageBytes) {
    Break(fmt::format("invalid Avro: it is larger than {} MB", kMaxAvroMessageBytes >> 20));
    return &fault_;
  }
  const AvroProgram* program = bare_program_ ? &*bare_program_ : FramedProgram(message);
  if (program == nullptr) return &fault_;
  const std::optional<std::string> problem = Run(*program, message);
  if (!problem) return nullptr;
  BreakAsInvalid(message, *problem);
  return &fault_;
}

// Gives the field's type in the original schema, if that has it. A bare message's writer lacks
// nothing, so there it would be of no use.
const AvroNode* AvroScanner::AddTarget(const AvroPath& path, uint32_t slot) {
  const auto& [name, within] = path;
  const AvroNode* holder = lookup_ && original_ ? &original_->root() : nullptr;
  std::vector<AvroTarget>* siblings = &targets_;
  if (!within.empty()) {
    auto group = std::ranges::find(groups_, within, &AvroTargetGroup::record);
    if (group == groups_.end()) group = groups_.insert(group, {.record = within});
    siblings = &group->targets;
    const AvroField* record = AvroTarget(within, holder, unwanted_).field;
    holder = record != nullptr ? record->node : nullptr;
  }
  const AvroField* field = siblings->emplace_back(name, holder, slot).field;
  return field != nullptr ? field->node : nullptr;
}

AvroProgram AvroScanner::Compile(const AvroNode& root) const {
  if (!AvroRecordsOf(root).empty()) return {root, targets_, groups_, unwanted_};
  if (targets_.size() <= 1 && groups_.empty())
    return {root, targets_.empty() ? unwanted_ : targets_[0].slot};
  throw SqlError(SqlState::kDatatypeMismatch,
                 fmt::format("an Avro schema of type {} is not a record, so it can fill only one "
                             "column",
                             AvroKindName(root.kind)));
}

// Null if the registry has no such schema.
const AvroScanner::Compiled* AvroScanner::FindSchema(int32_t id) {
  if (const auto known = compiled_.find(id); known != compiled_.end()) return known->second.get();
  if (missing_ids_.contains(id)) return nullptr;
  const std::optional<RegisteredSchema> registered = lookup_(id);
  if (!registered) {
    if (missing_ids_.size() < kMaxCompiledSchemas) missing_ids_.insert(id);
    return nullptr;
  }
  if (compiled_.size() >= kMaxCompiledSchemas || compiled_bytes_ > kMaxCompiledSchemaBytes) {
    for (AvroColumn& column : columns_) column.ForgetSchemas();
    compiled_.clear();
    compiled_bytes_ = 0;
  }

  auto entry = std::make_unique<Compiled>();
  try {
    entry->schema = std::make_unique<AvroSchema>(*registered);
    compiled_bytes_ += entry->schema->text_bytes();
    entry->program = Compile(entry->schema->root());
  } catch (const SqlError& error) {
    entry->problem = fmt::format("could not use schema {}: {}", id, error.message());
  }
  return compiled_.emplace(id, std::move(entry)).first->second.get();
}

// Takes off the frame. Null if the message is broken.
const AvroProgram* AvroScanner::FramedProgram(std::string_view& message) {
  const std::optional<int32_t> id = TakeSchemaId(message);
  if (!id) {
    Break(fmt::format(
        "the message does not start with the id of a registry's schema; {}",
        RecognizeForeign(message).value_or("bare Avro needs its schema in the source instead")));
    return nullptr;
  }
  if (last_ != nullptr && *id == last_id_) return &*last_->program;

  last_ = nullptr;
  const Compiled* found = FindSchema(*id);
  if (found == nullptr) {
    Break(fmt::format("the registry has no schema {}", *id));
  } else if (!found->program) {
    Break(found->problem);
  } else {
    last_id_ = *id;
    last_ = found;
  }
  return last_ != nullptr ? &*last_->program : nullptr;
}

// Why the message is broken, if it is.
std::optional<std::string> AvroScanner::Run(const AvroProgram& program, std::string_view message) {
  for (AvroValue& value : values_) value.kind = AvroKind::kNull;
  AvroInput input(message);
  try {
    program.Run(input, values_.data());
  } catch (const SqlError& error) {
    return error.message();
  }
  if (input.remaining() == 0) return std::nullopt;
  return fmt::format("{} bytes follow the value", input.remaining());
}

void AvroScanner::BreakAsInvalid(std::string_view message, std::string_view cause) {
  std::string text = lookup_ ? fmt::format("invalid Avro for schema {}: {}", last_id_, cause)
                             : fmt::format("invalid Avro: {}", cause);
  if (const auto foreign = RecognizeForeign(message)) {
    text += fmt::format("; {}", *foreign);
  } else if (bare_program_ && LooksFramed(*bare_program_, message)) {
    text += "; it seems to start with the id of a registry's schema, which needs schema.registry";
  }
  Break(std::move(text));
}

// Ids are small, and that of another schema will not be followed by a valid message.
bool AvroScanner::LooksFramed(const AvroProgram& program, std::string_view message) {
  const std::optional<int32_t> id = TakeSchemaId(message);
  return id && ((*id > 0 && *id < 1 << 20) || !Run(program, message));
}

}  // namespace freshet
