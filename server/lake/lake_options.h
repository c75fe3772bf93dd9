// The options of a sink into a Delta Lake table.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "server/lake/s3_store.h"
#include "sql/catalog/relation.h"

namespace freshet {

struct LakeOptions {
  std::string location;  // As it was written.
  std::optional<S3Location> s3;
  std::string directory;  // Unless it is on S3.
  std::chrono::milliseconds commit_interval{};
};

// Throws for an option, a mode or a format that such a sink does not take.
LakeOptions ReadLakeOptions(const Relation& sink);

}  // namespace freshet
