#include "server/rest/inserts_route.h"

#include <optional>
#include <vector>

#include "server/ksql/json_inserts.h"
#include "server/rest/errors.h"
#include "server/rest/request.h"

namespace freshet {
namespace {

// Those of one batch, which shares a request to Kafka and a wait for the views.
constexpr size_t kMaxInsertedLines = 4096;

class InsertsHandler final : public HttpHandler {
 public:
  explicit InsertsHandler(HttpExchange& exchange)
      : exchange_(exchange),
        session_(*exchange.session),
        is_array_(exchange.request.Find("accept") == kJsonContentType) {
    exchange.response.frames_lines = true;
  }

  Step Advance(Patience patience) override {
    session_.interrupter().token().ThrowIfCancelled();
    std::string& body = exchange_.body;
    if (exchange_.has_whole_body && body.empty() && target_) {
      if (is_array_) exchange_.output += "]\n";
      return Step::kDone;
    }
    if (!exchange_.has_whole_body && body.find('\n', searched_) == std::string::npos) {
      searched_ = body.size();
      return Step::kNeedsBody;
    }
    if (patience == Patience::kNone) return Step::kNeedsThread;

    std::string_view rest = body;
    if (target_) {
      Insert(TakeLines(rest, kMaxInsertedLines));
    } else {
      const std::vector<std::string_view> first = TakeLines(rest, 1);
      if (!first.empty() || exchange_.has_whole_body) Begin(first.empty() ? "" : first[0]);
    }
    body.erase(0, body.size() - rest.size());
    searched_ = 0;
    return Step::kHasMore;
  }

  // It stands for the first row that has no answer, and all after it.
  bool Report(const SqlError& error) override {
    if (!exchange_.has_begun) return false;
    Answer(&error);
    if (is_array_) exchange_.output += "]\n";
    return true;
  }

 private:
  // Whole ones, but for those that are blank.
  std::vector<std::string_view> TakeLines(std::string_view& text, size_t limit) const {
    std::vector<std::string_view> lines;
    while (!text.empty() && lines.size() < limit) {
      const size_t end = text.find('\n');
      if (end == std::string_view::npos && !exchange_.has_whole_body) break;
      const std::string_view line = text.substr(0, end);
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      if (line.find_first_not_of(" \t\r") != std::string_view::npos) lines.push_back(line);
    }
    return lines;
  }

  // The Java client sends no row until the response has begun.
  void Begin(std::string_view line) {
    target_ = ast::Name{KsqlIdentifier(KsqlRequest::Read(line, "target").text)};
    session_.activity().NoteQuery("INSERT INTO " + target_->text);
    Insert({});
    exchange_.response.content_type = is_array_ ? kJsonContentType : kLinesContentType;
    if (is_array_) exchange_.output += '[';
  }

  void Insert(std::span<const std::string_view> rows) {
    Session& sql = session_.sql();
    for (const std::optional<SqlError>& error : InsertJsonRows(*target_, rows, sql.NewContext({})))
      Answer(error ? &*error : nullptr);
    sql.FinishImplicit();
  }

  void Answer(const SqlError* error) {
    JsonFields answer;
    answer.Add("status", error != nullptr ? "error" : "ok").Add("seq", answered_);
    if (error != nullptr)
      answer.Add("error_code", ErrorCodeOf(exchange_)).Add("message", FullMessage(*error));
    if (is_array_ && answered_ > 0) exchange_.output += ',';
    exchange_.output.append(answer.Object().text).append("\n");
    ++answered_;
  }

  HttpExchange& exchange_;
  HttpSession& session_;
  bool is_array_;
  std::optional<ast::Name> target_;
  size_t searched_ = 0;  // So much of the body has no line end.
  int64_t answered_ = 0;
};

}  // namespace

HttpRoute InsertsRoute() {
  return {.method = "POST",
          .path = "/inserts-stream",
          .open = [](HttpExchange& exchange) { return std::make_unique<InsertsHandler>(exchange); },
          .streams_body = true};
}

}  // namespace freshet
