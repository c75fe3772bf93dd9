// Which columns a sink gives a Delta table, and how the table holds them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "server/connectors/sink.h"
#include "wire/parquet/field.h"

namespace freshet {

// The sink's own columns, and then, in a change log, _op and _version.
class LakeColumns {
 public:
  explicit LakeColumns(const Relation& sink);

  std::span<const Type> types() const { return types_; }

  std::vector<parquet::Field> ForNewTable() const;

  // The table's column for each of ours. Throws unless it takes them, and can do without others.
  std::vector<parquet::Field> Within(std::span<const parquet::Field> table) const;

  // A row that has a cause among `misfits` is not written, so the other half of its update becomes
  // an insert or a delete.
  std::vector<Column> Of(const SinkBatch& batch, std::span<const std::string> misfits) const;

 private:
  bool is_changelog_;
  std::vector<std::string> names_;
  std::vector<Type> types_;
};

}  // namespace freshet
