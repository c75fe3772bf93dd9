#include "server/messages/change_envelope.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "wire/formats/decoding.h"
#include "wire/formats/json_lookup.h"
#include "wire/formats/json_nested.h"

namespace freshet {
namespace {

constexpr size_t kShownOpBytes = 16;

}  // namespace

ChangeSides SidesOfChange(std::string_view op, ChangeSides present, bool has_key,
                          bool changes_key) {
  if (op != "c" && op != "r" && op != "u" && op != "d") {
    ThrowMisfit(fmt::format("\"op\" of a change event is c, r, u or d, and not \"{}\"",
                            Excerpt(op, kShownOpBytes)));
  }
  const ChangeSides sides{.takes_back = op == "d" || (op == "u" && (!has_key || changes_key)),
                          .adds = op != "d"};
  if (sides.adds && !present.adds) ThrowMisfit("the change event has no row in \"after\"");
  if (sides.takes_back && !present.takes_back) {
    ThrowMisfit(fmt::format(
        "the change event has no row in \"before\"{}",
        op == "u" ? "; declare a primary key, or set REPLICA IDENTITY FULL upstream" : ""));
  }
  return sides;
}

ChangeSides ChangeEnvelope::Read(std::string_view message) {
  Parse(message);
  if (has_schemas_) {
    schema_ = Member("schema");
    const std::string_view payload = Member("payload").text;
    if (!payload.starts_with('{'))
      ThrowMisfit("the message has no \"payload\", which option \"schema-include\" says it has");
    Parse(payload);
  }
  const JsonValue op = Member("op");
  if (!op.is_string()) {
    ThrowMisfit(
        Member("payload").text.empty()
            ? "the message is no change event: it has no \"op\""
            : "the event is inside \"payload\"; set the format's option \"schema-include\"");
  }
  const ChangeSides present{before().starts_with('{'), after().starts_with('{')};
  return SidesOfChange(op.unquoted(), present, !key_.empty(),
                       present.takes_back && present.adds && ChangesKey());
}

JsonValue ChangeEnvelope::Find(std::string_view path) const {
  if (path == "schema" && has_schemas_) return schema_;
  const size_t dot = path.find('.');
  const JsonValue outer = Member(path.substr(0, dot));
  if (dot == std::string_view::npos) return outer;
  return ScanValid(MemberOf({outer.text}, path.substr(dot + 1)));
}

void ChangeEnvelope::Parse(std::string_view object) {
  if (std::optional<std::string> problem = parser_.Parse(object)) ThrowMisfit(std::move(*problem));
}

JsonValue ChangeEnvelope::Member(std::string_view name) const {
  for (const JsonMember& member : parser_.members()) {
    if (member.name.unquoted() == name) return member.value;
  }
  return {};
}

// Two spellings of one key count as a change, which only deletes the row before it is added again.
bool ChangeEnvelope::ChangesKey() const {
  return std::ranges::any_of(key_, [&](const std::string& name) {
    const Json old = MemberOf({before()}, name);
    return old.kind() != JsonKind::kNull && old.bytes != MemberOf({after()}, name).bytes;
  });
}

}  // namespace freshet
