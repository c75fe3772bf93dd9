// What ksqlDB's formats can hold, and what a schema registry knows of them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/catalog/ksql.h"
#include "sql/types/cancel_token.h"

namespace freshet {

// The option of a source or a sink that holds the registry's URL.
inline constexpr const char* kKsqlRegistryOption = "encode.schema.registry";

enum class RecordPart : uint8_t { kKey, kValue };

bool UsesRegistry(TopicEncoding encoding);
bool CanWrap(TopicEncoding encoding);    // Whether one column can be written in a record,
bool CanUnwrap(TopicEncoding encoding);  // and whether bare.

// Throws, with the reason, unless the topic's format for `part` can hold those columns of it.
void CheckTopicFormat(const KsqlDefinition& definition, RecordPart part);

// The columns of `part`, from the format's schema id or else the subject's latest schema. None if
// there is no such subject. Waits up to 15 s, as does the next.
std::vector<KsqlColumn> InferTopicColumns(const KsqlTopic& topic, RecordPart part,
                                          const std::string& registry_url,
                                          const CancelToken& cancel);

}  // namespace freshet
