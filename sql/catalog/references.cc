#include "sql/catalog/references.h"

#include <memory>
#include <utility>

namespace freshet {
namespace {

// A connection that is named in ENCODE (...) supplies options of that clause.
void Inherit(const Relation& from, const std::string& prefix, Relation& relation) {
  for (const auto& [name, value] : from.options) {
    if (from.kind != RelationKind::kConnection || name != kConnectionType)
      relation.options.emplace(prefix + name, value);
  }
  for (const auto& [name, value] : from.sealed) relation.sealed.emplace(prefix + name, value);
}

}  // namespace

std::set<std::string> OptionNames(const Relation& relation) {
  std::set<std::string> names;
  for (const auto& option : relation.options) names.insert(option.first);
  for (const auto& option : relation.sealed) names.insert(option.first);
  for (const auto& option : relation.references) names.insert(option.first);
  return names;
}

RelationPtr WithReferences(const Relation& relation, const Catalog& catalog) {
  auto resolved = std::make_shared<Relation>(relation);
  for (const auto& [option, id] : std::exchange(resolved->references, {})) {
    const RelationPtr named = catalog.Find(id);
    if (named->kind == RelationKind::kSecret) {
      resolved->sealed[option] = named->sealed.at(kSecretValue);
    } else {
      Inherit(*WithReferences(*named, catalog), option.substr(0, option.rfind('.') + 1), *resolved);
    }
  }
  if (relation.feed.kind == FeedKind::kCaptured) {
    const RelationPtr source = WithReferences(*catalog.Find(relation.feed.source), catalog);
    Inherit(*source, "", *resolved);
    resolved->feed.found.insert(source->feed.found.begin(), source->feed.found.end());
  }
  return resolved;
}

}  // namespace freshet
