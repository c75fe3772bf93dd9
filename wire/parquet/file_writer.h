// Builds one Parquet file in memory: version 1 data pages, dictionaries, zstd and statistics.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sql/types/column.h"
#include "wire/parquet/field.h"
#include "wire/parquet/statistics.h"

namespace freshet::parquet {

struct WrittenFile {
  std::string bytes;
  int64_t rows = 0;
  std::vector<Statistics> statistics;  // For each field. Those of a nested one mean nothing.
};

class FileWriter {
 public:
  // Each field Takes its type, and outlives this. The caller ends the file at about `file_bytes`,
  // and a row group holds a quarter of that.
  FileWriter(std::span<const Field> fields, std::span<const Type> types, size_t file_bytes);
  ~FileWriter();

  // For each row, why it does not fit; empty if it does. `columns` may be only the first few.
  std::vector<std::string> FindMisfits(std::span<const Column> columns);

  // The rows all fit.
  void Append(std::span<const Column> columns, std::span<const uint32_t> rows);

  size_t memory_bytes() const;

  // The last call.
  WrittenFile Finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::parquet
