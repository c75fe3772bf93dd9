#include "server/api/http_session.h"

#include "server/coordinator/coordinator.h"
#include "server/session/admission.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

constexpr size_t kMaxKeptWarnings = 100;

}  // namespace

HttpSession::HttpSession(const Services& services, const HttpPeer& peer, const HttpLogin& login,
                         std::string_view authorization)
    : services_(services),
      peer_(peer),
      role_(login.role),
      authorization_(authorization),
      activity_(services.clock, peer.client),
      session_(services, *this, interrupter_.token()) {
  session_.state().activity = &activity_;
  session_.state().is_over_http = true;
  interrupter_.OnInterrupt([this] { Wake(); });
  const pg::NamedValues parameters = {{"database", "freshet"}, {"application_name", "HTTP"}};
  key_ = Admit(services, *login.catalog, *role_, parameters,
               {&interrupter_, &activity_, peer.disconnect}, session_.state(), session_.output());
  database_ = login.catalog->Find(session_.state().database);
  first_settings_ = session_.settings().version();
  activity_.NoteReady(session_.status(), session_.settings());
}

HttpSession::~HttpSession() { services_.sessions.Remove(key_); }

// In constant time, since a proxy may send the requests of several clients on one connection.
bool HttpSession::WasOpenedBy(std::string_view authorization) const {
  if (authorization.size() != authorization_.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < authorization.size(); ++i)
    difference |= authorization[i] ^ authorization_[i];
  return difference == 0;
}

bool HttpSession::IsStillValid() const {
  const CatalogPtr catalog = services_.coordinator.Current()->catalog;
  return catalog->Find(role_->id) == role_ && !HasExpired(*role_, services_.clock) &&
         catalog->Find(database_->id) == database_ &&
         HasPrivilege(*catalog, role_->id, *database_, privilege::kConnect);
}

void HttpSession::BeginRequest() {
  interrupter_.Clear();  // A cancel request that came while the session was idle is void.
  const std::chrono::milliseconds timeout = session_.settings().statement_timeout();
  if (timeout.count() > 0) interrupter_.SetDeadline(services_.clock.Steady() + timeout);
}

void HttpSession::EndRequest() {
  session_.Abandon();
  session_.state().ksql_variables.clear();
  warnings_.clear();
  Settings& settings = session_.settings();
  if (settings.version() != first_settings_) {
    settings.ResetAll();
    settings.Commit();
    first_settings_ = settings.version();
  }
  activity_.NoteReady(session_.status(), settings);
}

SqlError HttpSession::Explain(SqlError error) const {
  if (error.state() != SqlState::kQueryCanceled) return error;
  const Interrupter::Cause cause = interrupter_.cause();
  if (cause == Interrupter::Cause::kTermination) return AdminShutdown();
  if (cause != Interrupter::Cause::kTimeout) return error;
  return {SqlState::kQueryCanceled, "canceling statement due to statement timeout"};
}

void HttpSession::Wake() {
  is_woken_ = true;
  peer_.wake();
}

bool HttpSession::TakeNotice(pg::Severity /*severity*/, const SqlError& notice) {
  if (warnings_.size() < kMaxKeptWarnings) warnings_.push_back(notice);
  return true;
}

}  // namespace freshet
