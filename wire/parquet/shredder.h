// Takes the values of one column apart, into levels and the values of its leaves.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sql/types/column.h"
#include "wire/parquet/chunk_writer.h"
#include "wire/parquet/field.h"

namespace freshet::parquet {

// The repeated group between a list or a map and its children.
inline const char* RepeatedName(Kind kind) { return kind == Kind::kList ? "list" : "key_value"; }

struct ShredderNode;

class Shredder {
 public:
  // `field` Takes `type`, and outlives this.
  Shredder(const Field& field, Type type);
  Shredder(Shredder&&) noexcept;
  ~Shredder();

  // Sets the cause for each row that does not fit, unless it has one. `causes` has a place a row.
  void FindMisfits(const Column& column, std::vector<std::string>& causes);

  // The rows all fit.
  void Write(const Column& column, std::span<const uint32_t> rows);

  std::span<ChunkWriter> leaves() { return leaves_; }  // In the schema's order.

 private:
  std::vector<ChunkWriter> leaves_;
  std::unique_ptr<ShredderNode> root_;
  std::string text_;
};

}  // namespace freshet::parquet
