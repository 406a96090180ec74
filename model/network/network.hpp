#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "platforms/platform.hpp"

namespace orrery::model {

struct Link {
  /// Dense, from 0.
  int index = 0;
  std::string name;
  double bytes_per_second = 0;
  double latency_seconds = 0;
  /// False for a FATPIPE, where each flow gets the whole bandwidth.
  bool shared = true;
};

struct Route {
  long from_node = 0;
  long to_node = 0;
  double latency_seconds = 0;
  /// Of the narrowest link; infinite if there is none.
  double bytes_per_second = 0;
  std::vector<const Link*> links;
};

/// Transfers that SimGrid shares the links between. They take no latency: the caller adds it.
class Flows {
 public:
  virtual ~Flows() = default;

  /// Starts a transfer at the time last advanced to.
  virtual void start(std::int32_t id, const Route& route, double bytes) = 0;

  /// Advances to `seconds`, or only until transfers end, which it puts in `ended`. Returns the
  /// time.
  virtual double advance(double seconds, std::vector<std::int32_t>& ended) = 0;
};

/// A platform loaded in SimGrid. SimGrid allows one for each process, and aborts on what it does
/// not like, so make it inside run_forked. Every call into SimGrid is in network.cpp.
class Network {
 public:
  explicit Network(platforms::Platform platform);
  ~Network();
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  const platforms::Platform& platform() const { return platform_; }

  /// Between positions in platform().nodes(). Stays valid, and may be asked from any thread.
  const Route& route(long from_node, long to_node);

  /// Runs `driver` inside SimGrid, with time starting at 0. Main thread only.
  void simulate(const std::function<void(Flows&)>& driver);

 private:
  struct State;

  platforms::Platform platform_;
  std::unique_ptr<State> state_;
};

}  // namespace orrery::model
