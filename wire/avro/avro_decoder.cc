#include "wire/avro/avro_decoder.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/json.h"
#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"
#include "storage/runtime/check.h"
#include "wire/avro/avro_column.h"
#include "wire/avro/avro_nested.h"
#include "wire/avro/avro_program.h"
#include "wire/avro/avro_text.h"

namespace freshet {
namespace {

// Past either, all that were compiled are forgotten.
constexpr size_t kMaxCompiledSchemas = 1024;
constexpr size_t kMaxCompiledSchemaBytes = size_t{32} << 20;

// A writer's schema, ready to run.
struct CompiledSchema {
  std::unique_ptr<AvroSchema> schema;
  std::optional<AvroProgram> program;
  std::string problem;  // Why there is no program.
};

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

bool IsPlaceholderString(const AvroValue& value, std::string_view placeholder) {
  return (value.kind == AvroKind::kString || value.kind == AvroKind::kBytes) &&
         value.bytes == placeholder;
}

bool IsAvroPlaceholder(const AvroValue& value, std::string_view placeholder) {
  if (value.kind != AvroKind::kArray && value.kind != AvroKind::kMap)
    return IsPlaceholderString(value, placeholder);
  AvroInput input(value);
  AvroItems items(input);
  if (!items.Next()) return false;
  if (value.kind == AvroKind::kMap) return items.ReadKey().bytes == placeholder;

  AvroValue item = input.Read(value.node->item());
  if (IsPlaceholderString(item, placeholder)) return !items.Next();
  for (size_t i = 0; i < placeholder.size(); ++i) {
    const bool is_integer = item.kind == AvroKind::kInt || item.kind == AvroKind::kLong;
    if (!is_integer || item.integer != placeholder[i]) return false;
    if (!items.Next()) return i + 1 == placeholder.size();
    item = input.Read(value.node->item());
  }
  return false;
}

}  // namespace

// A message's values are first put in slots, one for each wanted column and a last for all that
// is not wanted. Only a message that proves valid is converted, so nothing is ever taken back.
struct AvroDecoder::Impl {
  Impl(std::span<const MessageField> all_fields, std::span<const uint32_t> wanted,
       AvroOptions options)
      : lookup(std::move(options.lookup)),
        placeholder(std::move(options.placeholder)),
        unwanted(static_cast<uint32_t>(wanted.size())),
        values(wanted.size() + 1) {
    FRESHET_CHECK(lookup || options.schema, "an Avro decoder has no schema");
    if (options.schema) original.emplace(*options.schema);

    std::vector<uint32_t> slots(all_fields.size(), unwanted);
    for (uint32_t slot = 0; slot < unwanted; ++slot) slots[wanted[slot]] = slot;
    std::vector<const AvroNode*> originals(all_fields.size());
    for (size_t i = 0; i < all_fields.size(); ++i) {
      const std::string within = options.within.empty() ? "" : options.within[i];
      originals[i] = AddTarget(all_fields[i].name, within, slots[i]);
    }

    fields.reserve(wanted.size());
    columns.reserve(wanted.size());
    for (const uint32_t index : wanted) {
      const MessageField& field = fields.emplace_back(all_fields[index]);
      columns.emplace_back(field.type, options.unit, originals[index]);
      row_bytes += ValueWidth(field.type.id);
      checks_values = checks_values || field.not_null || !placeholder.empty();
    }
    if (!lookup && original) bare_program = Compile(original->root());
  }

  // Gives the field's type in the original schema, if that has it. A bare message's writer lacks
  // nothing, so there it would be of no use.
  const AvroNode* AddTarget(const std::string& name, const std::string& within, uint32_t slot) {
    const AvroNode* holder = lookup && original ? &original->root() : nullptr;
    std::vector<AvroTarget>* siblings = &targets;
    if (!within.empty()) {
      auto group = std::ranges::find(groups, within, &AvroTargetGroup::record);
      if (group == groups.end()) group = groups.insert(group, {.record = within});
      siblings = &group->targets;
      const AvroField* record = AvroTarget(within, holder, unwanted).field;
      holder = record != nullptr ? record->node : nullptr;
    }
    const AvroField* field = siblings->emplace_back(name, holder, slot).field;
    return field != nullptr ? field->node : nullptr;
  }

  AvroProgram Compile(const AvroNode& root) const {
    if (!AvroRecordsOf(root).empty()) return {root, targets, groups, unwanted};
    if (targets.size() <= 1 && groups.empty())
      return {root, targets.empty() ? unwanted : targets[0].slot};
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("an Avro schema of type {} is not a record, so it can fill only one "
                               "column",
                               AvroKindName(root.kind)));
  }

  // Null if the registry has no such schema, which is not remembered, as it may yet get one.
  const CompiledSchema* FindSchema(int32_t id) {
    if (const auto known = compiled.find(id); known != compiled.end()) return known->second.get();
    const std::optional<RegisteredSchema> registered = lookup(id);
    if (!registered) return nullptr;
    if (compiled.size() >= kMaxCompiledSchemas || compiled_bytes > kMaxCompiledSchemaBytes) {
      for (AvroColumn& column : columns) column.ForgetSchemas();
      compiled.clear();
      compiled_bytes = 0;
    }

    auto entry = std::make_unique<CompiledSchema>();
    try {
      entry->schema = std::make_unique<AvroSchema>(*registered);
      compiled_bytes += entry->schema->text_bytes();
      entry->program = Compile(entry->schema->root());
    } catch (const SqlError& error) {
      entry->problem = fmt::format("could not use schema {}: {}", id, error.message());
    }
    return compiled.emplace(id, std::move(entry)).first->second.get();
  }

  // Takes off the frame. Null if the message is broken.
  const AvroProgram* FramedProgram(std::string_view& message) {
    const std::optional<int32_t> id = TakeSchemaId(message);
    if (!id) {
      Break(fmt::format(
          "the message does not start with the id of a registry's schema; {}",
          RecognizeForeign(message).value_or("bare Avro needs its schema in the source instead")));
      return nullptr;
    }
    if (last_program != nullptr && *id == last_id) return last_program;

    last_program = nullptr;
    const CompiledSchema* found = FindSchema(*id);
    if (found == nullptr) {
      Break(fmt::format("the registry has no schema {}", *id));
    } else if (!found->program) {
      Break(found->problem);
    } else {
      last_id = *id;
      last_program = &*found->program;
    }
    return last_program;
  }

  // Why the message is broken, if it is.
  std::optional<std::string> Scan(const AvroProgram& program, std::string_view message) {
    for (AvroValue& value : values) value.kind = AvroKind::kNull;
    AvroInput input(message);
    try {
      program.Run(input, values.data());
    } catch (const SqlError& error) {
      return error.message();
    }
    if (input.remaining() == 0) return std::nullopt;
    return fmt::format("{} bytes follow the value", input.remaining());
  }

  void BreakAsInvalid(std::string_view message, std::string_view cause) {
    std::string text = lookup ? fmt::format("invalid Avro for schema {}: {}", last_id, cause)
                              : fmt::format("invalid Avro: {}", cause);
    if (const auto foreign = RecognizeForeign(message)) {
      text += fmt::format("; {}", *foreign);
    } else if (bare_program && LooksFramed(*bare_program, message)) {
      text += "; it seems to start with the id of a registry's schema, which needs schema.registry";
    }
    Break(std::move(text));
  }

  // Ids are small, and that of another schema will not be followed by a valid message.
  bool LooksFramed(const AvroProgram& program, std::string_view message) {
    const std::optional<int32_t> id = TakeSchemaId(message);
    return id && ((*id > 0 && *id < 1 << 20) || !Scan(program, message));
  }

  void Break(std::string cause) { fault = {.message = std::move(cause)}; }

  // False if a value does not fit.
  bool AppendRow() {
    fault.misfit_columns.clear();
    placeholder_columns.clear();
    for (uint32_t column = 0; column < unwanted; ++column) {
      const AvroValue& value = values[column];
      if (checks_values && AppendIfAbsent(column)) continue;
      try {
        columns[column].Append(value);
      } catch (const AvroPartMisfit& misfit) {
        AppendMisfit(column, misfit.path, misfit.value, misfit.type, misfit.message());
      } catch (const SqlError& error) {
        AppendMisfit(column, "", value, fields[column].type, error.message());
      }
    }
    ++rows;
    return fault.misfit_columns.empty();
  }

  bool AppendIfAbsent(uint32_t column) {
    const AvroValue& value = values[column];
    if (fields[column].not_null && value.is_null()) {
      AppendMisfit(column, "", value, fields[column].type, "the column is NOT NULL");
      return true;
    }
    if (placeholder.empty() || !IsAvroPlaceholder(value, placeholder)) return false;
    columns[column].builder().AppendNull();
    placeholder_columns.push_back(column);
    return true;
  }

  // `path` leads from the column to the value.
  void AppendMisfit(uint32_t column, std::string_view path, const AvroValue& value, Type type,
                    std::string_view cause) {
    columns[column].builder().AppendNull();
    fault.AddMisfit(column, fields[column].name + std::string(path), DescribeAvroValue(value), type,
                    cause);
  }

  SchemaLookup lookup;
  std::string placeholder;
  std::optional<AvroSchema> original;
  std::vector<AvroTarget> targets;
  std::vector<AvroTargetGroup> groups;
  uint32_t unwanted;                   // The last slot.
  size_t row_bytes = sizeof(int64_t);  // With its weight, and without its strings.
  bool checks_values = false;

  // By slot.
  std::vector<MessageField> fields;
  std::vector<AvroColumn> columns;
  std::vector<AvroValue> values;

  std::optional<AvroProgram> bare_program;
  absl::flat_hash_map<int32_t, std::unique_ptr<CompiledSchema>> compiled;
  size_t compiled_bytes = 0;
  int32_t last_id = 0;
  const AvroProgram* last_program = nullptr;

  size_t rows = 0;
  DecodeFault fault;
  std::vector<uint32_t> placeholder_columns;
};

AvroDecoder::AvroDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                         AvroOptions options)
    : impl_(std::make_unique<Impl>(fields, wanted, std::move(options))) {}

AvroDecoder::~AvroDecoder() = default;

const DecodeFault* AvroDecoder::Add(std::string_view message) {
  Impl& self = *impl_;
  const AvroProgram* program =
      self.bare_program ? &*self.bare_program : self.FramedProgram(message);
  if (program == nullptr) return &self.fault;
  if (const std::optional<std::string> problem = self.Scan(*program, message)) {
    self.BreakAsInvalid(message, *problem);
    return &self.fault;
  }
  return self.AppendRow() ? nullptr : &self.fault;
}

size_t AvroDecoder::bytes() const {
  size_t total = impl_->rows * impl_->row_bytes;
  for (AvroColumn& column : impl_->columns) total += column.builder().arena().bytes();
  return total;
}

Batch AvroDecoder::Finish() {
  const size_t rows = std::exchange(impl_->rows, 0);
  Batch batch;
  batch.weights.assign(rows, 1);
  batch.columns.reserve(impl_->columns.size());
  for (AvroColumn& column : impl_->columns) {
    ColumnBuilder& builder = column.builder();
    batch.columns.push_back(builder.Finish());
    builder = ColumnBuilder(builder.type(), rows);  // The next batch is likely to be as long.
  }
  return batch;
}

std::span<const uint32_t> AvroDecoder::placeholder_columns() const {
  return impl_->placeholder_columns;
}

}  // namespace freshet
