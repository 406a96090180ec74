#pragma once

#include <string>

// How this node's GPUs are connected. Available only with ORRERY_WITH_HIP.

namespace orrery::real {

/// Such as 0000:c1:00.0.
std::string hip_pci_address(long index);

/// Whether one GPU can access the other's memory without going through the host's.
bool hip_can_reach_peer(long index, long peer);

/// Enables peer access, where possible, between this GPU and those of earlier calls. Other GPUs are
/// left alone, since they may belong to other ranks. This GPU is current afterwards.
void join_hip_peers(long index);

}  // namespace orrery::real
