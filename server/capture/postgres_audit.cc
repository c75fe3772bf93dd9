#include "server/capture/postgres_audit.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

namespace freshet {
namespace {

using PostgresFacts = std::set<std::string>;

std::string FirstNoteKey() { return fmt::format("{}note", kObservedPrefix); }

std::string PartitionFact(const PostgresPart& part) {
  return fmt::format("partition:{}:{}:{}", part.oid, part.file, part.attachment);
}

// A new file alone is a TRUNCATE, which is logged, or a VACUUM FULL. An altered column alone has
// kept its values. So these two count only if both are gone.
std::string FileFact(const PostgresTable& upstream) {
  return fmt::format("either:file:{}", upstream.self().file);
}

std::string ColumnsFact(const PostgresBinding& binding, const PostgresTable& upstream) {
  std::string fact = "either:columns";
  for (const PostgresBinding::BoundColumn& bound : binding.columns())
    fact += ':' + std::ranges::find(upstream.columns, bound.name, &PostgresColumn::name)->version;
  return fact;
}

PostgresFacts FactsOf(const Relation& table, const PostgresTable& upstream) {
  const PostgresBinding binding(table);
  PostgresFacts facts = {"published:" + upstream.membership, FileFact(upstream),
                         ColumnsFact(binding, upstream)};
  for (const auto& [number, label] : upstream.labels) {
    if (std::ranges::count(binding.columns(), number, &PostgresBinding::BoundColumn::number) > 0)
      facts.insert("label:" + label);
  }
  for (const PostgresPart& part : std::span(upstream.parts).subspan(1))
    facts.insert(PartitionFact(part));
  return facts;
}

bool HasLostFacts(const PostgresFacts& before, const PostgresFacts& now) {
  int halves = 0;
  for (const std::string& fact : before) {
    if (!now.contains(fact)) halves += fact.starts_with("either:") ? 1 : 2;
  }
  return halves >= 2;
}

// Asking for its size takes a lock, for which the log must not wait.
bool HasNeverHeldRows(const PostgresPart& part, pg::Client& client) {
  if (part.kind == 'p') return true;
  if (part.file != part.oid) return false;
  try {
    return client
        .QueryRow(
            fmt::format("SET LOCAL lock_timeout = '1s'; SELECT pg_relation_size({}) = 0", part.oid))
        .Bool(0);
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kLockNotAvailable) throw;
    return false;
  }
}

}  // namespace

void StoreFirstPostgresNote(Relation& table, const PostgresTable& upstream) {
  table.feed.found[FirstNoteKey()] = absl::StrJoin(FactsOf(table, upstream), " ");
}

TableNote NextPostgresNote(const Relation& table, const std::string& note,
                           const std::set<uint32_t>& logged_parts, const PostgresTable& upstream,
                           pg::Client& client) {
  const PostgresFacts before =
      absl::StrSplit(note.empty() ? table.feed.found.at(FirstNoteKey()) : note, ' ');
  const PostgresFacts now = FactsOf(table, upstream);
  const auto is_gone = [&](uint32_t oid) {
    return std::ranges::count(upstream.parts, oid, &PostgresPart::oid) == 0;
  };
  const auto brings_rows = [&](const PostgresPart& part) {
    return !before.contains(PartitionFact(part)) && !HasNeverHeldRows(part, client);
  };
  return {.text = absl::StrJoin(now, " "),
          .needs_copy = HasLostFacts(before, now) || std::ranges::any_of(logged_parts, is_gone) ||
                        std::ranges::any_of(std::span(upstream.parts).subspan(1), brings_rows)};
}

}  // namespace freshet
