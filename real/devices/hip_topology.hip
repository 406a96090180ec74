#include "real/devices/hip_topology.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <mutex>
#include <set>

#include "nbody/gpu/runtime.hpp"

namespace orrery::real {
namespace {

using nbody::check_hip;

void enable_peer_access(int index, int peer) {
  if (!hip_can_reach_peer(index, peer)) return;
  check_hip(hipSetDevice(index), "select the GPU");
  const hipError_t status = hipDeviceEnablePeerAccess(peer, 0);
  if (status != hipErrorPeerAccessAlreadyEnabled) return check_hip(status, "enable peer access");
  // Clear the error, or another library might later read it and take it for its own.
  static_cast<void>(hipGetLastError());
}

}  // namespace

std::string hip_pci_address(long index) {
  std::array<char, 64> text{};
  check_hip(hipDeviceGetPCIBusId(text.data(), text.size(), static_cast<int>(index)),
            "read the GPU's address");
  std::string address = text.data();
  std::transform(address.begin(), address.end(), address.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  return address;
}

bool hip_can_reach_peer(long index, long peer) {
  int can = 0;
  check_hip(hipDeviceCanAccessPeer(&can, static_cast<int>(index), static_cast<int>(peer)),
            "ask for peer access");
  return can != 0;
}

void join_hip_peers(long index) {
  static std::mutex mutex;
  static std::set<int> joined;
  const int own = static_cast<int>(index);
  const std::lock_guard<std::mutex> lock(mutex);
  joined.insert(own);
  for (const int peer : joined) {
    if (peer == own) continue;
    enable_peer_access(peer, own);
    enable_peer_access(own, peer);
  }
  check_hip(hipSetDevice(own), "select the GPU");
}

}  // namespace orrery::real
