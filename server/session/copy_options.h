// Checks COPY's options against each other and against its columns.
#pragma once

#include <span>

#include "sql/ast/transfer.h"
#include "wire/copy/copy_format.h"
#include "wire/postgres/backend_writer.h"

namespace freshet {

CopyFormat ResolveCopyFormat(const ast::Copy& copy, std::span<const pg::Field> columns);

}  // namespace freshet
