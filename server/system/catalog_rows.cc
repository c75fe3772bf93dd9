#include "server/system/catalog_rows.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>
#include <utility>

#include "server/system/listers.h"

namespace freshet {
namespace {

const Lister* FindLister(const Relation& relation) {
  using Groups = std::vector<std::span<const Lister>>;
  static const Groups kPostgres = {ClassListers(),   ConstraintListers(), DependencyListers(),
                                   SummaryListers(), TypeListers(),       BuiltinListers(),
                                   RoleListers()};
  static const Groups kStandard = {StandardTableListers(), StandardConstraintListers(),
                                   StandardPrivilegeListers()};
  for (const std::span<const Lister> group :
       relation.schema == "pg_catalog" ? kPostgres : kStandard) {
    const auto found = std::ranges::find(group, relation.name, &Lister::name);
    if (found != group.end()) return &*found;
  }
  return nullptr;
}

struct ScanKey {
  uint64_t stamp;
  RelationId relation;
  std::vector<uint32_t> columns;
  Viewpoint viewpoint;

  bool operator==(const ScanKey&) const = default;
};

// Thread-safe. Drops what was used longest ago.
class RowCache {
 public:
  std::optional<std::vector<Batch>> Find(const ScanKey& key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found);
    return found->rows;
  }

  void Add(ScanKey key, const std::vector<Batch>& rows) {
    size_t bytes = 0;
    for (const Batch& batch : rows) bytes += batch.bytes();
    if (bytes > kMaxCachedCatalogBytes) return;

    const std::lock_guard lock(mutex_);
    entries_.push_front({std::move(key), rows, bytes});
    bytes_ += bytes;
    while (bytes_ > kMaxCachedCatalogBytes || entries_.size() > kMaxCachedCatalogScans) {
      bytes_ -= entries_.back().bytes;
      entries_.pop_back();
    }
  }

 private:
  struct Entry {
    ScanKey key;
    std::vector<Batch> rows;
    size_t bytes;
  };

  std::mutex mutex_;  // Guards the rest.
  std::list<Entry> entries_;
  size_t bytes_ = 0;
};

}  // namespace

std::vector<Batch> ReadCatalogRows(const Relation& relation, std::span<const uint32_t> columns,
                                   const Catalog& catalog) {
  const Lister* lister = FindLister(relation);
  if (lister == nullptr) return {};

  ScanKey key{catalog.stamp(), relation.id, {columns.begin(), columns.end()}, catalog.viewpoint()};
  // Each session has a name for its temporary schema, which matters only once that exists.
  if (catalog.Find("", key.viewpoint.temporary_schema) == nullptr)
    key.viewpoint.temporary_schema.clear();
  static RowCache cache;
  if (std::optional<std::vector<Batch>> cached = cache.Find(key)) return std::move(*cached);

  SystemRows rows(relation, columns);
  lister->add_rows(rows, Listing(catalog));
  std::vector<Batch> built = rows.Finish();
  cache.Add(std::move(key), built);
  return built;
}

}  // namespace freshet
