#include "server/api/route.h"

namespace freshet {
namespace {

class LivenessHandler final : public HttpHandler {
 public:
  explicit LivenessHandler(HttpExchange& exchange) : exchange_(exchange) {}

  Step Advance(Patience /*patience*/) override {
    exchange_.response.content_type = "text/plain; charset=utf-8";
    exchange_.output = "ok\n";
    return Step::kDone;
  }

 private:
  HttpExchange& exchange_;
};

}  // namespace

HttpRoute LivenessRoute() {
  return {"GET", "/healthz",
          [](HttpExchange& exchange) { return std::make_unique<LivenessHandler>(exchange); },
          /*needs_login=*/false};
}

}  // namespace freshet
