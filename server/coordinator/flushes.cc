#include "server/coordinator/flushes.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

namespace freshet {
namespace {

std::exception_ptr FindHaltedJob(const std::vector<const Job*>& jobs) {
  for (const Job* job : jobs) {
    const std::optional<SqlError>& failure = job->failure();
    if (!failure) continue;
    const std::string message = fmt::format(
        "{} \"{}\" is halted: {}", KindName(job->relation().kind), job->name(), failure->message());
    return std::make_exception_ptr(
        SqlError(SqlState::kObjectNotInPrerequisiteState, message)
            .WithHint(job->is_retired() ? failure->hint()
                                        : "Drop it, or restart the server to try it again."));
  }
  return nullptr;
}

}  // namespace

void Flushes::ForgetEnds(RelationId source) {
  for (Waiting& waiting : waiting_) waiting.flush.request.ends.erase(source);
}

std::vector<const Job*> Flushes::Awaited(const FlushRequest& request,
                                         const Catalog& catalog) const {
  std::vector<const Job*> awaited;
  for (const auto& [id, job] : jobs_) {
    const bool is_asked = !request.jobs || request.jobs->contains(id);
    if (is_asked && !job->is_paused_by_user() && catalog.Find(id)) awaited.push_back(job.get());
  }
  return awaited;
}

// Under a lasting backlog some rows always wait for a horizon, so only those count that had been
// read when the ends were reached.
bool Flushes::IsDone(Waiting& waiting, const std::vector<const Job*>& awaited) const {
  const std::map<RelationId, Offsets>& ends = waiting.flush.request.ends;
  const auto is_live = [](const Job* job) { return job->state() == JobState::kLive; };
  if (!std::ranges::all_of(awaited, is_live) || !upstreams_.HasReached(ends) ||
      !ingestions_.HasReached(ends))
    return false;
  bool is_done = true;
  for (const Job* job : awaited) {
    const JobTime& time = job->time();
    const auto entry = waiting.horizons.try_emplace(job->relation().id, time.latest_read()).first;
    if (time.horizon() >= entry->second) entry->second = kNoWatermark;
    is_done = is_done && entry->second == kNoWatermark;
  }
  return is_done;
}

std::exception_ptr Flushes::FindHaltedTable(const FlushRequest& request,
                                            const Catalog& catalog) const {
  for (const auto& [id, status] : ingestions_.statuses()) {
    const RelationPtr table = catalog.Find(id);
    const bool was_asked = request.ends.contains(id) || request.ends.contains(table->feed.source);
    if (status.state != JobState::kHalted || !was_asked) continue;
    return std::make_exception_ptr(
        SqlError(SqlState::kObjectNotInPrerequisiteState,
                 fmt::format("table \"{}\" is halted: {}", table->name, status.problem)));
  }
  return nullptr;
}

void Flushes::AnswerDue(const Catalog& catalog, std::vector<Answer>& answers) {
  for (Waiting& waiting : std::exchange(waiting_, {})) {
    Pending<FlushRequest>& flush = waiting.flush;
    const std::vector<const Job*> awaited = Awaited(flush.request, catalog);
    if (const std::exception_ptr failure = FindHaltedJob(awaited)) {
      answers.push_back({std::move(flush.done), failure});
    } else if (IsDone(waiting, awaited)) {
      answers.push_back({std::move(flush.done), FindHaltedTable(flush.request, catalog)});
    } else {
      waiting_.push_back(std::move(waiting));
    }
  }
}

void Flushes::AnswerAll(std::vector<Answer>& answers) {
  for (Waiting& waiting : std::exchange(waiting_, {}))
    answers.push_back({std::move(waiting.flush.done), nullptr});
}

}  // namespace freshet
