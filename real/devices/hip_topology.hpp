#pragma once

#include <string>

// How this node's GPUs are connected. Defined where ORRERY_WITH_HIP is.

namespace orrery::real {

/// Such as 0000:c1:00.0.
std::string hip_pci_address(long index);

/// Whether one GPU can reach the other's memory without the host's.
bool hip_can_reach_peer(long index, long peer);

/// Lets this GPU and those that the process has named before reach each other, where they can.
/// Other GPUs are left alone, since they may be other ranks'. Leaves this one current.
void join_hip_peers(long index);

}  // namespace orrery::real
