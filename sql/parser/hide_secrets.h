// Makes the text of statements fit for others to read.
#pragma once

#include <string>
#include <string_view>

namespace freshet {

// Cuts the text off where a password or a connector's options may begin. It works on tokens, since
// a statement that is mistyped or cut short has no tree, and holds its secrets all the same.
std::string HideSecrets(std::string_view sql);

}  // namespace freshet
