// The text of the two commits that we make: one that creates a table, and one that adds files.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "wire/delta/table_state.h"
#include "wire/parquet/file_writer.h"

namespace freshet::delta {

struct AddedFile {
  std::string name;  // It needs no escapes in a URL.
  size_t bytes = 0;
  std::string statistics;
};

std::string StatisticsJson(std::span<const parquet::Field> columns,
                           const parquet::WrittenFile& file);

// Times are milliseconds since 1970.
std::string CreateCommit(const Protocol& protocol, const Metadata& metadata, int64_t now);

// `state` is whole, and is the table's as it will be after this commit.
std::string AppendCommit(const TableState& state, std::span<const AddedFile> files, int64_t now);

}  // namespace freshet::delta
