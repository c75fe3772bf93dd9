// Checks a message against its writer's schema, and finds the values of the wanted fields. It
// converts nothing, so a caller can look at a whole message before it adds a row.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/avro/avro_column.h"
#include "wire/avro/avro_program.h"
#include "wire/formats/decoding.h"
#include "wire/formats/registered_schema.h"

namespace freshet {

struct AvroPath {
  std::string name;

  // The message's field whose record holds it, such as "after", or "" for the message itself. The
  // fields of a record that is null or missing are null.
  std::string within;
};

class AvroScanner {
 public:
  // `schema` and `lookup` are as in AvroOptions. `columns` are those that get the values: they
  // outlive this, and are told before a schema is forgotten. Throws SqlError if `schema` is not
  // valid, or cannot feed the fields.
  AvroScanner(std::span<const AvroPath> fields, std::span<const uint32_t> wanted,
              const std::optional<RegisteredSchema>& schema, SchemaLookup lookup,
              std::vector<AvroColumn>& columns);

  // Null unless the message is broken. A fault lasts until the next call.
  const DecodeFault* Scan(std::string_view message);

  // An id that the registry lacks is asked for once a batch, as it may yet come to have it.
  void EndBatch() { missing_ids_.clear(); }

  // Of the last message, if it was sound: the values in the order of `wanted`, and their schema.
  std::span<const AvroValue> values() const { return {values_.data(), unwanted_}; }
  const AvroNode& writer() const {
    return last_ != nullptr ? last_->schema->root() : original_->root();
  }

  // A field's type in `schema`, if that has it and is not the writer's.
  const AvroNode* original(uint32_t field) const { return originals_[field]; }

 private:
  // A writer's schema, ready to run.
  struct Compiled {
    std::unique_ptr<AvroSchema> schema;
    std::optional<AvroProgram> program;
    std::string problem;  // Why there is no program.
  };

  const AvroNode* AddTarget(const AvroPath& path, uint32_t slot);
  AvroProgram Compile(const AvroNode& root) const;
  const Compiled* FindSchema(int32_t id);
  const AvroProgram* FramedProgram(std::string_view& message);
  std::optional<std::string> Run(const AvroProgram& program, std::string_view message);
  bool LooksFramed(const AvroProgram& program, std::string_view message);
  void BreakAsInvalid(std::string_view message, std::string_view cause);
  void Break(std::string cause) { fault_ = {.message = std::move(cause)}; }

  SchemaLookup lookup_;
  std::vector<AvroColumn>& columns_;
  std::optional<AvroSchema> original_;
  std::vector<const AvroNode*> originals_;
  std::vector<AvroTarget> targets_;
  std::vector<AvroTargetGroup> groups_;

  // By slot: one for each wanted field, and a last for all that is not wanted.
  std::vector<AvroValue> values_;
  uint32_t unwanted_;

  std::optional<AvroProgram> bare_program_;
  absl::flat_hash_map<int32_t, std::unique_ptr<Compiled>> compiled_;
  size_t compiled_bytes_ = 0;
  absl::flat_hash_set<int32_t> missing_ids_;
  int32_t last_id_ = 0;
  const Compiled* last_ = nullptr;
  DecodeFault fault_;
};

}  // namespace freshet
