#include "server/rest/query_route.h"

#include <fmt/core.h>

#include <atomic>
#include <optional>

#include "server/rest/errors.h"
#include "server/rest/key_lookups.h"
#include "server/rest/open_queries.h"
#include "server/rest/request.h"
#include "server/rest/result_writer.h"
#include "server/subscription/live_rows.h"

namespace freshet {
namespace {

// A larger body is read off the network thread.
constexpr size_t kMaxQuickBodyBytes = 4096;

constexpr std::string_view kMessagesType = "application/vnd.ksql.v1+json";

struct QueryRouteState {
  explicit QueryRouteState(const Services& given) : services(given) {}

  const Services& services;
  OpenQueries open_queries;
  std::atomic<uint64_t> pull_queries = 0;
};

struct Representation {
  ResultForm form;
  std::string_view content_type;
};

// The first of those that the client accepts, or else the route's own.
Representation Negotiate(const http::RequestHead& request, bool is_old_route) {
  const std::string_view accepted = request.Find("accept").value_or("*/*");
  const Representation json = {is_old_route ? ResultForm::kMessages : ResultForm::kArray,
                               kJsonContentType};
  const Representation lines = {ResultForm::kLines, kLinesContentType};
  Representation best = is_old_route ? json : lines;
  size_t best_place = std::string_view::npos;
  for (const Representation& each : {json, lines, {ResultForm::kMessages, kMessagesType}}) {
    if (const size_t place = accepted.find(each.content_type); place < best_place) {
      best = each;
      best_place = place;
    }
  }
  if (best_place != std::string_view::npos || accepted.find("/*") != std::string_view::npos)
    return best;
  throw HttpRefusal(http::Status::kNotAcceptable,
                    fmt::format("a result can be had as {}, {} or {}", kJsonContentType,
                                kLinesContentType, kMessagesType));
}

class QueryHandler final : public HttpHandler {
 public:
  QueryHandler(HttpExchange& exchange, QueryRouteState& state, bool is_old_route)
      : exchange_(exchange),
        session_(*exchange.session),
        state_(state),
        subject_(is_old_route ? "ksql" : "sql"),
        representation_(Negotiate(exchange.request, is_old_route)) {
    exchange.response.frames_lines = true;
  }

  Step Advance(Patience patience) override {
    const bool may_wait = patience == Patience::kMayWait;
    if (!writer_) {
      if (!may_wait) return TryLookup() ? Step::kDone : Step::kNeedsThread;
      Start();
    }
    if (result_.live) return WriteLiveRows(may_wait);
    return may_wait ? WriteRows() : Step::kNeedsThread;
  }

  TimePoint wake_time() const override { return result_.live->deadline(); }

  bool Report(const SqlError& error) override {
    if (exchange_.has_begun && entry_ && entry_->is_closed()) {
      writer_->End(/*has_reached_limit=*/false);
    } else if (exchange_.has_begun) {
      writer_->Fail(GenericError(ErrorCodeOf(exchange_), error));
    } else if (const std::string& sql = script_.sql(); !sql.empty()) {
      WriteError(StatementError(ErrorCodeOf(exchange_), error, sql, sql), exchange_);
    } else {
      return false;
    }
    return true;
  }

 private:
  const KsqlRequest& request() {
    if (!request_) request_ = KsqlRequest::Read(exchange_.body, subject_);
    return *request_;
  }

  KeyLookups& lookups() {
    std::any& cache = session_.cache();
    return cache.has_value() ? std::any_cast<KeyLookups&>(cache) : cache.emplace<KeyLookups>();
  }

  void BeginPull(const ResultColumns& columns, bool is_table) {
    exchange_.response.content_type = representation_.content_type;
    writer_.emplace(representation_.form, /*has_final_message=*/!is_table, exchange_.output);
    writer_->Begin(fmt::format("query_{}", state_.pull_queries++), columns);
  }

  bool TryLookup() {
    if (exchange_.body.size() > kMaxQuickBodyBytes) return false;
    session_.activity().NoteQuery(request().text);
    const auto answer = lookups().TryAnswer(request().text, session_.sql());
    if (!answer) return false;
    BeginPull(answer->columns, /*is_table=*/true);
    writer_->Write(answer->row, 0, answer->row.size());
    writer_->End(/*has_reached_limit=*/false);
    return true;
  }

  void Start() {
    script_.Read(request(), session_, state_.services.budget);
    const std::vector<PreparedPtr>& statements = script_.statements();
    if (statements.size() != 1 || !IsQueryOrPrint(*statements[0])) {
      throw SqlError(SqlState::kFeatureNotSupported, "this route takes one SELECT or PRINT")
          .WithHint("Send other statements to /ksql, and properties in the request.");
    }
    PreparedStatement& statement = *statements[0];
    const ast::KsqlStatement& syntax = *KsqlSyntaxOf(statement);
    const auto* select = std::get_if<ast::KsqlSelect>(&syntax.node);
    if (AsPullQuery(syntax) == nullptr)
      entry_.emplace(state_.open_queries, select != nullptr ? select->from.name.text : "PRINT",
                     session_);
    result_ = session_.sql().Execute(statement, {});

    if (select == nullptr) {
      exchange_.response.content_type = "text/plain; charset=utf-8";
      writer_.emplace(ResultForm::kPrinted, /*has_final_message=*/false, exchange_.output);
      return;
    }
    limit_ = select->limit;
    const ResultColumns columns(*statement.ksql_shape(), /*is_pull=*/!entry_);
    if (entry_) {
      exchange_.response.content_type = representation_.content_type;
      writer_.emplace(representation_.form, /*has_final_message=*/true, exchange_.output);
      writer_->Begin(entry_->id(), columns);
    } else {
      BeginPull(columns, statement.ksql_shape()->is_table);
      if (script_.sql().size() <= kMaxQuickBodyBytes) lookups().Learn(script_.sql(), statement);
    }
  }

  Step WriteRows() {
    while (!exchange_.is_full()) {
      session_.interrupter().token().ThrowIfCancelled();
      if (next_row_ < result_.batch.size()) {
        Write({&result_.batch, next_row_, next_row_ + 1});
        ++next_row_;
        continue;
      }
      // A PRINT's rows must not wait for more.
      if (entry_ && (!exchange_.output.empty() || !exchange_.has_begun)) break;
      std::optional<Batch> batch = result_.more ? result_.more->Next() : std::nullopt;
      if (!batch) return End();
      result_.batch = std::move(*batch);
      next_row_ = 0;
    }
    return Step::kHasMore;
  }

  Step WriteLiveRows(bool may_wait) {
    session_.interrupter().token().ThrowIfCancelled();
    LiveRows& rows = *result_.live;
    Subscription::State state = Subscription::State::kHasRows;
    while (!exchange_.is_full() &&
           (state = rows.Advance(may_wait)) == Subscription::State::kHasRows)
      Write(rows.Take(1));
    rows.subscription().Pause();
    switch (state) {
      case Subscription::State::kHasRows:
        return Step::kHasMore;
      case Subscription::State::kNeedsThread:
        return Step::kNeedsThread;
      case Subscription::State::kCaughtUp:
        return Step::kWaits;
      case Subscription::State::kEnded:
        break;
    }
    return End();
  }

  void Write(const Cursor::Rows& rows) {
    writer_->Write(*rows.batch, rows.begin, rows.end);
    written_ += static_cast<int64_t>(rows.size());
  }

  Step End() {
    writer_->End(written_ == limit_);
    return Step::kDone;
  }

  HttpExchange& exchange_;
  HttpSession& session_;
  QueryRouteState& state_;
  std::string_view subject_;
  Representation representation_;
  std::optional<KsqlRequest> request_;
  KsqlScript script_;
  std::optional<OpenQueries::Entry> entry_;  // Unless it is a pull query.
  StatementResult result_;
  std::optional<ResultWriter> writer_;  // Once it has started.
  size_t next_row_ = 0;                 // Of the result's batch.
  int64_t written_ = 0;
  std::optional<int64_t> limit_;
};

class CloseQueryHandler final : public HttpHandler {
 public:
  CloseQueryHandler(HttpExchange& exchange, OpenQueries& queries)
      : exchange_(exchange), queries_(queries) {}

  Step Advance(Patience patience) override {
    if (patience == Patience::kNone && exchange_.body.size() > kMaxQuickBodyBytes)
      return Step::kNeedsThread;
    queries_.Close(KsqlRequest::Read(exchange_.body, "queryId").text, exchange_.session->role());
    return Step::kDone;
  }

 private:
  HttpExchange& exchange_;
  OpenQueries& queries_;
};

}  // namespace

std::vector<HttpRoute> QueryRoutes(const Services& services) {
  const auto state = std::make_shared<QueryRouteState>(services);
  const auto query = [state](bool is_old_route) {
    return [state, is_old_route](HttpExchange& exchange) {
      return std::make_unique<QueryHandler>(exchange, *state, is_old_route);
    };
  };
  const auto close = [state](HttpExchange& exchange) {
    return std::make_unique<CloseQueryHandler>(exchange, state->open_queries);
  };
  return {{"POST", "/query", query(/*is_old_route=*/true)},
          {"POST", "/query-stream", query(/*is_old_route=*/false)},
          {"POST", "/close-query", close}};
}

}  // namespace freshet
