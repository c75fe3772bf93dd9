// Finds the columns of a source or a table that lists none, and checks those of one that does.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/connectors/source.h"

namespace freshet {

struct SampledMessage {
  std::optional<std::string> key;
  std::string value;
};

// What a connector knows of its upstream.
struct MessageOrigin {
  std::string topic;  // Names the subjects in a schema registry.

  // A bounded number of messages, without tombstones. For CSV the first is the header. It is called
  // only if there is no schema, and throws, with the remedy, rather than find none.
  std::function<std::vector<SampledMessage>()> sample;
};

// From the inline schema, the registry's latest, or else a sample.
UpstreamShape DescribeMessages(const Relation& source, const MessageOrigin& origin,
                               const CancelToken& cancel);

// For Prepare. Throws unless the options of ENCODE are valid and the columns can be read with them.
void CheckMessageColumns(const Relation& source);

// For Prepare, before that. If `source` names a registry, throws unless it answers, and keeps in
// `feed.found` the Avro schema whose defaults and aliases apply to older messages.
void ConsultRegistry(Relation& source, const std::string& topic, const CancelToken& cancel);

}  // namespace freshet
