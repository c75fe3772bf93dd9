#include "server/capture/capture_options.h"

#include <algorithm>

namespace freshet {

void CheckCaptureOptions(const Options& options, std::vector<std::string> own) {
  own.insert(own.end(),
             {"auto.schema.change", "connector", "database.name", "hostname", "password", "port",
              "snapshot", "ssl.mode", "ssl.root.cert", "table.name", "transactional", "username"});
  std::ranges::sort(own);
  RefuseUnknownOptions(options, own);

  // False only permits a transaction to appear in parts, so either value is honoured.
  BooleanOption(options, "transactional");
  if (BooleanOption(options, "auto.schema.change").value_or(false)) {
    throw SqlError(SqlState::kFeatureNotSupported, "auto.schema.change = 'true' is not supported")
        .WithHint("An added column stops nothing. Create the table again to capture it.");
  }
  if (!BooleanOption(options, "snapshot").value_or(true)) {
    throw SqlError(SqlState::kFeatureNotSupported, "snapshot = 'false' is not supported")
        .WithDetail("A captured table has all the rows of its upstream.");
  }
}

}  // namespace freshet
