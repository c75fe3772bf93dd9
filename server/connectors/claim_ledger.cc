#include "server/connectors/claim_ledger.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <cerrno>
#include <fstream>
#include <iterator>
#include <string>
#include <system_error>

#include "server/connectors/durable_file.h"
#include "sql/types/sql_error.h"

namespace freshet {

std::filesystem::path ClaimLedger::PathOf(const Relation& source) const {
  return directory_ /
         fmt::format("{}-{}", static_cast<uint32_t>(source.id), source.feed.generation);
}

void ClaimLedger::Enter(const Relation& source) const {
  std::error_code ignored;  // The write then fails too.
  std::filesystem::create_directory(directory_, ignored);
  const std::filesystem::path path = PathOf(source);
  if (SyncDirectory(directory_.parent_path()) && WriteFileDurably(path, SerializeRelation(source)))
    return;
  throw SqlError(SqlState::kIoError, fmt::format("could not write file \"{}\": {}", path.string(),
                                                 std::generic_category().message(errno)));
}

// It is synced, since someone else may go on to use the name of a slot that the user chose.
void ClaimLedger::Remove(const Relation& source) const {
  std::error_code ignored;
  if (std::filesystem::remove(PathOf(source), ignored)) SyncDirectory(directory_);
}

std::vector<Relation> ClaimLedger::FindAbandoned(const Catalog& catalog) const {
  std::vector<Relation> abandoned;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(directory_, missing)) {
    if (entry.path().extension() == kDraftExtension) continue;
    std::ifstream file(entry.path(), std::ios::binary);
    try {
      Relation source = DeserializeRelation(std::string(std::istreambuf_iterator(file), {}));
      const RelationPtr known = catalog.Find(source.id);
      if (known == nullptr || known->feed.generation != source.feed.generation)
        abandoned.push_back(std::move(source));
    } catch (const SqlError& error) {
      spdlog::warn("could not read file \"{}\": {}", entry.path().string(), error.message());
    }
  }
  return abandoned;
}

}  // namespace freshet
