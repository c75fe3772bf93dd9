// What a writer that only appends needs of a table, read from its log's newest file backwards.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/parquet/leaf_reader.h"

namespace freshet::delta {

struct Protocol {
  bool operator==(const Protocol&) const = default;

  int64_t reader_version = 0;
  int64_t writer_version = 0;
  std::vector<std::string> features;  // For writers, among which are those for readers.
};

struct Metadata {
  bool operator==(const Metadata&) const = default;

  std::string id;
  std::string schema;  // JSON.
  std::vector<std::string> partition_columns;
  std::map<std::string, std::string> configuration;
};

// The member of a commitInfo in which our commits repeat the protocol and the metadata that they
// were checked against. The search for those then ends there, not at the table's first commit.
inline constexpr std::string_view kRecapMember = "freshet";

// Each Read fills in what is still missing, and throws SqlError for a file that it cannot read.
struct TableState {
  void ReadJson(std::string_view actions);  // A commit or a checkpoint.
  void ReadParquet(const parquet::LeafReader& checkpoint);

  std::string application;  // Whose position is sought.
  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
  std::optional<int64_t> position;  // The version in the application's last txn action.
};

}  // namespace freshet::delta
