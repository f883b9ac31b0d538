#pragma once

#include "Harness/Case.h"

namespace warpfold::bench {

/// The text of each file under examples/, by a name such as `quantized/int4`. The build defines it.
const std::map<std::string, std::string> &exampleFiles();

/// A case from one function of an example, at other sizes.
///
/// A line of an example may end in a comment such as `// [N, K/G]`, with one formula for each size
/// on that line. `sizes` gives the value of each letter; `T` is a type. `sampled` is the letter
/// along which the work is independent.
Case resizeExample(const std::string &name, const std::string &function, const Point &sizes,
                   char sampled);

} // namespace warpfold::bench
