#include "server/transaction/upstream_claims.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "server/connectors/connectors.h"
#include "server/coordinator/coordinator.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/references.h"

namespace freshet {
namespace {

std::map<std::string, std::string> MadeUpstream(const Feed& feed) {
  std::map<std::string, std::string> made = feed.found;
  std::erase_if(made, [](const auto& entry) { return entry.first.starts_with(kObservedPrefix); });
  return made;
}

}  // namespace

void UpstreamClaims::Add(const Relation& relation, const Catalog& catalog) {
  const FeedKind kind = relation.feed.kind;
  if (kind == FeedKind::kDatabase || kind == FeedKind::kCaptured ||
      kind == FeedKind::kMessageSink || kind == FeedKind::kRowSink)
    claims_.push_back(ClaimOf(relation, catalog));
}

std::vector<SqlError> UpstreamClaims::Settle(size_t keep,
                                             std::initializer_list<const Catalog*> catalogs,
                                             Connectors& connectors) {
  std::vector<SqlError> failures;
  while (claims_.size() > keep) {
    const Claim claim = std::move(claims_.back());
    claims_.pop_back();
    const auto repeats = [&](const Claim& earlier) { return AreAlike(claim, earlier); };
    const auto needs = [&](const Catalog* catalog) { return IsNeeded(claim, *catalog); };
    const auto has_source = [&](const Catalog* catalog) { return HasSource(claim, *catalog); };
    if (std::ranges::any_of(claims_, repeats) || std::ranges::any_of(catalogs, needs)) continue;
    // What was made for a table goes with its source.
    if (claim.relation->id != claim.source && std::ranges::none_of(catalogs, has_source)) continue;
    try {
      connectors.Release(*claim.relation);
    } catch (...) {
      const SqlError error = ToSqlError(std::current_exception());
      spdlog::warn("{}: {}. {} {}", Describe(*claim.relation), error.message(), error.detail(),
                   error.hint());
      failures.push_back(SqlError(SqlState::kWarning, error.message())
                             .WithDetail(error.detail())
                             .WithHint(error.hint()));
    }
  }
  return failures;
}

UpstreamClaims::Claim UpstreamClaims::ClaimOf(const Relation& relation, const Catalog& catalog) {
  const bool is_table = relation.feed.kind == FeedKind::kCaptured;
  const Relation& source = is_table ? *catalog.Find(relation.feed.source) : relation;
  return {WithReferences(relation, catalog), source.id, source.feed.generation};
}

bool UpstreamClaims::AreAlike(const Claim& left, const Claim& right) {
  const Feed& one = left.relation->feed;
  const Feed& other = right.relation->feed;
  return left.source == right.source && left.generation == right.generation &&
         one.kind == other.kind && MadeUpstream(one) == MadeUpstream(other);
}

bool UpstreamClaims::HasSource(const Claim& claim, const Catalog& catalog) {
  const RelationPtr source = catalog.Find(claim.source);
  return source != nullptr && source->feed.generation == claim.generation;
}

bool UpstreamClaims::IsNeeded(const Claim& claim, const Catalog& catalog) {
  if (claim.relation->id == claim.source) return HasSource(claim, catalog);
  return std::ranges::any_of(catalog.relations(), [&](const auto& entry) {
    const Relation& table = *entry.second;
    return table.feed.source == claim.source && AreAlike(claim, ClaimOf(table, catalog));
  });
}

}  // namespace freshet
