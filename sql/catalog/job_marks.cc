#include "sql/catalog/job_marks.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "sql/catalog/flink_tables.h"

namespace freshet {
namespace {

constexpr const char* kPausedMark = "paused";
constexpr std::string_view kCutOverMark = "cut_over.";

std::string CutOverKey(RelationId source) {
  return fmt::format("{}{}", kCutOverMark, static_cast<uint32_t>(source));
}

}  // namespace

void SetPaused(bool is_paused, Relation& sink) {
  if (is_paused) {
    sink.feed.found[kPausedMark] = "true";
  } else {
    sink.feed.found.erase(kPausedMark);
  }
}

bool IsPaused(const Relation& sink) { return sink.feed.found.contains(kPausedMark); }

void SetCutOver(Relation& sink, RelationId source, const Offsets& offsets) {
  sink.feed.found[CutOverKey(source)] = absl::StrJoin(offsets, ",", absl::PairFormatter(":"));
}

std::optional<Offsets> CutOverOf(const Relation& sink, RelationId source) {
  const auto mark = sink.feed.found.find(CutOverKey(source));
  if (mark == sink.feed.found.end()) return std::nullopt;
  Offsets offsets;
  for (const auto entry : absl::StrSplit(mark->second, ',', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(entry, ':');
    offsets[std::stoi(parts.first)] = std::stoll(parts.second);
  }
  return offsets;
}

bool RunsInBackground(const Relation& job) {
  return job.kind == RelationKind::kSink && (IsPartOfJob(job) || job.dialect == SqlDialect::kKsql);
}

}  // namespace freshet
