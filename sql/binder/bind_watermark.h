// Gives a source or a table its watermark, and knows the columns that hold processing time.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

// `value` is over the relation's columns, which are all there. Throws unless the column is a
// timestamp or a timestamptz, and `value` is immutable and of that type.
void SetWatermark(Relation& relation, uint32_t column, Expr value, size_t position);

// Does nothing without a watermark, but for refusing its options. Other options are passed over.
void BindWatermark(const std::optional<ast::Watermark>& written,
                   std::span<const ast::Option> options, Relation& relation, BindContext& context);

// Throws 0A000 if the watermark is of that column or reads it. `action` is as in "cannot drop".
void RefuseIfWatermarkUses(const Relation& table, uint32_t column, std::string_view action);

inline bool IsWatermarkOption(std::string_view name) { return name.starts_with("watermark."); }

// Whether `generated` is proctime(), or a cast of it.
bool IsProcessingTime(const Expr& generated);

// Like MakeScan, but a source's columns of processing time are computed above the scan.
Plan ScanWithProcessingTime(const Relation& relation);

// Throws 42809 for such a table. `action` is as in "cannot truncate table t".
void RefuseIfAppendOnly(const Relation& table, std::string_view action);

}  // namespace freshet
