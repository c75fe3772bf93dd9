// Writes single records to a stream's or a table's topic, outside any job.
#pragma once

#include "sql/catalog/relation.h"
#include "sql/types/batch.h"
#include "sql/types/cancel_token.h"

namespace freshet {

// `sink` is as that of a query into the stream or table, with its options unsealed, and need be in
// no catalog. `rows` has its columns; a NULL time means now. Returns once Kafka has acknowledged
// all of them. Throws SqlError, before any is sent, if one cannot be encoded.
void ProduceKsqlRecords(const Relation& sink, const Batch& rows, const CancelToken& cancel);

// A stream's key of several columns that are all NULL is written as a record of nulls. After this
// it is a null key, which suits a query that passes its source's keys on.
void KeepNullKeys(Relation& sink);

}  // namespace freshet
