#include "server/statement/session_rows.h"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "server/settings/known_settings.h"
#include "server/statement/session_state.h"
#include "server/transaction/session_directory.h"
#include "sql/catalog/privileges.h"
#include "sql/parser/hide_secrets.h"

namespace freshet {
namespace {

// Sets the columns of pg_settings that describe a setting's type.
struct TypeDescriber {
  void operator()(const BoolSetting& /*type*/) const { rows.Set("vartype", "bool"); }
  void operator()(const TextSetting& /*type*/) const { rows.Set("vartype", "string"); }

  void operator()(const IntegerSetting& type) const {
    rows.SetIfAny("unit", type.unit).Set("vartype", "integer");
    rows.Set("min_val", std::to_string(type.least)).Set("max_val", std::to_string(type.most));
  }

  void operator()(const RealSetting& type) const {
    rows.Set("vartype", "real");
    rows.Set("min_val", fmt::format("{:g}", type.least));
    rows.Set("max_val", fmt::format("{:g}", type.most));
  }

  void operator()(const EnumSetting& type) const {
    const std::vector<std::string> choices(type.choices.begin(), type.choices.end());
    rows.Set("vartype", "enum").Set("enumvals", choices);
  }

  SystemRows& rows;
};

// Unlike SHOW, pg_settings gives a number in the setting's own unit.
std::string WithoutUnit(const SettingDefinition& setting, std::string_view value) {
  if (!std::holds_alternative<IntegerSetting>(setting.type)) return std::string(value);
  return std::to_string(ParseIntegerSetting(setting, value));
}

std::string_view StateName(const ActivityReport& report) {
  if (report.is_active) return "active";
  if (report.status == pg::TransactionStatus::kIdle) return "idle";
  return report.status == pg::TransactionStatus::kInBlock ? "idle in transaction"
                                                          : "idle in transaction (aborted)";
}

bool MaySeeDetails(const Catalog& catalog, const ActivityReport& report) {
  const RelationId role = catalog.viewpoint().role;
  return HasRightsOf(catalog, role, report.role) || HasRightsOf(catalog, role, kReadAllStatsRole);
}

std::string_view NameOf(const Catalog& catalog, RelationId id) {
  const RelationPtr object = catalog.Find(id);
  return object != nullptr ? std::string_view(object->name) : "";
}

void SetDetails(SystemRows& rows, const ActivityReport& report) {
  const WaitEvent wait = report.is_active ? report.wait : WaitEvent{"Client", "ClientRead"};
  rows.Set("client_addr", report.connection.client.address)
      .Set("client_port", report.connection.client.port)
      .Set("backend_start", report.session_start)
      .Set("xact_start", report.transaction_start)
      .Set("query_start", report.query_start)
      .Set("state_change", report.state_change)
      .SetIfAny("wait_event_type", wait.type)
      .SetIfAny("wait_event", wait.name)
      .Set("state", StateName(report));
  if (rows.Wants("query")) rows.Set("query", HideSecrets(report.query));
  rows.Set("backend_type", "client backend");
}

}  // namespace

void AddSettingRows(SystemRows& rows, const StatementContext& context) {
  constexpr std::string_view kContexts[] = {"user", "postmaster", "internal"};
  constexpr std::string_view kSources[] = {"default", "client", "session"};
  const Settings& settings = context.session.settings;
  for (const SettingDefinition& setting : KnownSettings()) {
    const std::string_view name = setting.name;
    if (name == kIsSuperuser || name == kRole || name == kSessionAuthorization) continue;
    const std::string_view value = settings.Get(name);
    const bool can_change = setting.context == SettingDefinition::Context::kUser;
    rows.Add()
        .Set("name", name)
        .Set("setting", WithoutUnit(setting, value))
        .Set("category", setting.category)
        .Set("short_desc", setting.description)
        .Set("context", kContexts[static_cast<size_t>(setting.context)])
        .Set("source", kSources[static_cast<size_t>(settings.SourceOf(name))])
        .Set("boot_val", WithoutUnit(setting, can_change ? setting.default_value : value))
        .Set("reset_val", WithoutUnit(setting, can_change ? settings.GetInitial(name) : value))
        .Set("pending_restart", false);
    std::visit(TypeDescriber{rows}, setting.type);
  }
}

void AddActivityRows(SystemRows& rows, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  for (const ActivityReport& report : context.services.sessions.Reports()) {
    rows.Add()
        .Set("datid", report.database)
        .SetIfAny("datname", NameOf(catalog, report.database))
        .Set("pid", report.process_id)
        .Set("usesysid", report.role)
        .SetIfAny("usename", NameOf(catalog, report.role))
        .Set("application_name", report.application_name);
    if (MaySeeDetails(catalog, report)) {
      SetDetails(rows, report);
    } else {
      rows.Set("query", "<insufficient privilege>");
    }
  }
}

void AddEncryptionRows(SystemRows& rows, const StatementContext& context) {
  for (const ActivityReport& report : context.services.sessions.Reports()) {
    if (!MaySeeDetails(*context.view.catalog, report)) continue;
    const std::optional<Encryption>& encryption = report.connection.encryption;
    rows.Add().Set("pid", report.process_id).Set("ssl", encryption.has_value());
    if (!encryption) continue;
    rows.Set("version", encryption->version)
        .Set("cipher", encryption->cipher)
        .Set("bits", encryption->bits);
  }
}

}  // namespace freshet
