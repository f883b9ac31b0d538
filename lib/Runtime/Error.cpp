#include "warpfold/Runtime/Error.h"

namespace warpfold {

// Defined here so that every library shares one copy of the types, and so catches the others'.
Error::~Error() = default;
CompileError::~CompileError() = default;

} // namespace warpfold
