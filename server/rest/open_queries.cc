#include "server/rest/open_queries.h"

#include <fmt/core.h>

#include "wire/postgres/field_reader.h"
#include "wire/postgres/scram.h"

namespace freshet {
namespace {

constexpr size_t kMaxOpenQueries = 100;

}  // namespace

OpenQueries::Entry::Entry(OpenQueries& all, std::string_view source, HttpSession& session)
    : all_(all), session_(session) {
  const int64_t number = pg::FieldReader(pg::RandomBytes(sizeof(int64_t))).Int64() & INT64_MAX;
  id_ = fmt::format("transient_{}_{}", source, number);
  const std::lock_guard guard(all.mutex_);
  if (all.by_id_.size() == kMaxOpenQueries) {
    throw SqlError(SqlState::kTooManyConnections, "too many push queries are open")
        .WithDetail(fmt::format("The REST API takes {} at a time.", kMaxOpenQueries));
  }
  all.by_id_[id_] = this;
}

OpenQueries::Entry::~Entry() {
  const std::lock_guard guard(all_.mutex_);
  all_.by_id_.erase(id_);
}

void OpenQueries::Close(const std::string& id, const Relation& role) {
  const std::lock_guard guard(mutex_);
  const auto found = by_id_.find(id);
  if (found == by_id_.end() ||
      (!role.role.superuser && found->second->session_.role().id != role.id))
    throw SqlError(SqlState::kUndefinedObject, fmt::format("no query with id \"{}\" is open", id));
  found->second->is_closed_ = true;
  found->second->session_.interrupter().Interrupt(Interrupter::Cause::kRequest);
}

}  // namespace freshet
