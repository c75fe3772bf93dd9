#include "server/rest/statements_route.h"

#include <algorithm>

#include "server/rest/errors.h"
#include "server/rest/request.h"

namespace freshet {
namespace {

constexpr int kWrongRouteCode = 40002;
constexpr size_t kMaxEntitiesBytes = size_t{64} << 20;

JsonText EntityOf(const KsqlAnswer& answer, std::string_view statement,
                  std::span<const SqlError> warnings) {
  std::vector<JsonText> messages;
  messages.reserve(warnings.size());
  for (const SqlError& warning : warnings)
    messages.push_back(JsonFields().Add("message", FullMessage(warning)).Object());
  return JsonFields()
      .Add("@type", answer.type)
      .Add("statementText", statement)
      .AddAll(answer.fields)
      .Add("warnings", JsonText::Array(messages))
      .Object();
}

class StatementsHandler final : public HttpHandler {
 public:
  StatementsHandler(HttpExchange& exchange, const Services& services)
      : exchange_(exchange), session_(*exchange.session), services_(services) {}

  Step Advance(Patience patience) override {
    if (patience == Patience::kNone) return Step::kNeedsThread;
    script_.Read(KsqlRequest::Read(exchange_.body, "ksql"), session_, services_.budget);
    for (const PreparedPtr& statement : script_.statements()) RefuseQuery(*statement);
    for (const PreparedPtr& statement : script_.statements()) Run(*statement);
    exchange_.response.content_type = kJsonContentType;
    exchange_.output = JsonText::Array(entities_).text + '\n';
    return Step::kDone;
  }

  bool Report(const SqlError& error) override {
    if (script_.sql().empty()) return false;
    const int code = is_on_wrong_route_ ? kWrongRouteCode : ErrorCodeOf(exchange_);
    const std::string_view statement = statement_.empty() ? script_.sql() : statement_;
    WriteError(StatementError(code, error, script_.sql(), statement, entities_), exchange_);
    return true;
  }

 private:
  void RefuseQuery(const PreparedStatement& statement) {
    if (!IsQueryOrPrint(statement)) return;
    is_on_wrong_route_ = true;
    statement_ = KsqlSyntaxOf(statement)->text;
    throw SqlError(SqlState::kFeatureNotSupported,
                   "SELECT and PRINT must be sent to /query or /query-stream")
        .At(statement.position());
  }

  void Run(PreparedStatement& statement) {
    const ast::KsqlStatement* syntax = KsqlSyntaxOf(statement);
    statement_ = syntax != nullptr ? std::string_view(syntax->text) : "FLUSH;";
    StatementResult result;
    try {
      session_.interrupter().token().ThrowIfCancelled();
      if (entities_bytes_ > kMaxEntitiesBytes)
        throw SqlError(SqlState::kProgramLimitExceeded, "the answers of this request are too long");
      result = session_.sql().Execute(statement, {});
      session_.sql().FinishImplicit();
    } catch (SqlError& error) {
      if (error.position()) throw;
      throw std::move(error).At(statement.position());
    }
    const std::vector<SqlError> warnings = session_.TakeWarnings();
    if (result.answer == nullptr) return;
    entities_.push_back(EntityOf(*result.answer, statement_, warnings));
    entities_bytes_ += entities_.back().text.size();
  }

  HttpExchange& exchange_;
  HttpSession& session_;
  const Services& services_;
  KsqlScript script_;
  std::string_view statement_;  // The one that is running.
  bool is_on_wrong_route_ = false;
  std::vector<JsonText> entities_;
  size_t entities_bytes_ = 0;
};

}  // namespace

HttpRoute StatementsRoute(const Services& services) {
  return {"POST", "/ksql", [&services](HttpExchange& exchange) {
            return std::make_unique<StatementsHandler>(exchange, services);
          }};
}

}  // namespace freshet
