#pragma once

#include "Harness/Workload.h"

namespace warpfold::bench {

/// Another library's code for some of the cases. It is loaded on first use.
class Peer {
public:
  virtual ~Peer() = default;

  virtual std::string name() const = 0;
  virtual bool supports(const Case &benchCase) const = 0;
  /// Throws, saying why, if the library is missing.
  virtual void open() = 0;
  virtual Call bind(const Case &benchCase, const Workload &workload) = 0;
};

/// cuBLAS or hipBLAS for matvecs, from `path` if that is not empty.
std::unique_ptr<Peer> makeBlasPeer(const Rig &rig, const std::string &path);

/// CUB for the sum, scan, select or sort of a vector.
std::unique_ptr<Peer> makeCubPeer(const Rig &rig);

/// The driver's own copy between buffers.
std::unique_ptr<Peer> makeCopyPeer(const Rig &rig);

} // namespace warpfold::bench
