// An error as one text, for where there is no client to take its parts.
#pragma once

#include <string>

#include "sql/types/sql_error.h"

namespace freshet {

// "The message. The hint.", as freshet.sources and freshet.sinks show an error.
inline std::string WithRemedy(const SqlError& error) {
  std::string text = error.message();
  if (!error.detail().empty() || !error.hint().empty()) text += '.';
  for (const std::string* sentence : {&error.detail(), &error.hint()}) {
    if (!sentence->empty()) text += ' ' + *sentence;
  }
  return text;
}

}  // namespace freshet
