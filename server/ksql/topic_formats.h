// Chooses how a new stream or table has its keys and values written: as its options say, else as
// its query's first source has them, else by the session's properties.
#pragma once

#include <cstddef>

#include "server/ksql/with_clause.h"
#include "server/messages/ksql_formats.h"
#include "sql/ksql/properties.h"

namespace freshet {

const TopicFormat& FormatOf(const KsqlTopic& topic, RecordPart part);
size_t CountColumns(const KsqlDefinition& definition, RecordPart part);

// All that the registry must be asked with. With a `source`, the definition has its columns.
void ChooseFormats(const KsqlWithClause& with, const KsqlProperties& properties,
                   const KsqlTopic* source, KsqlDefinition& definition);

// The rest, which depends on the columns. Throws if the formats cannot hold them.
void SettleFormats(const KsqlWithClause& with, const KsqlProperties& properties,
                   KsqlDefinition& definition);

}  // namespace freshet
