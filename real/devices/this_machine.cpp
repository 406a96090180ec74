#include <chrono>
#include <fstream>
#include <thread>

#include "real/devices/cpu.hpp"
#include "real/devices/hip.hpp"
#include "real/machine.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace orrery::real {
namespace {

using scenarios::Run;

class SteadyClock : public Clock {
 public:
  double seconds() const override {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  void relax() const override { std::this_thread::yield(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

void require_hip(const Run& run) {
  if (run.api == scenarios::Api::openmp) {
    throw InputError(
        "api=openmp is not built in; install clang-19 and libomp-19-dev, and build Orrery again");
  }
}

class Hardware : public Machine {
 public:
  const Clock& clock() const override { return clock_; }
  bool simulated() const override { return false; }
  long cores() const override { return static_cast<long>(usable_cores()); }

  std::string cpu_name() const override {
    std::ifstream description("/proc/cpuinfo");
    for (std::string line; std::getline(description, line);) {
      if (line.starts_with("model name")) return std::string(trimmed(split(line, ':').back()));
    }
    return "unnamed CPU";
  }

  std::unique_ptr<Device> open_cpu(const Run& run, long threads) override {
    if (!run.on_gpu()) require_hip(run);
    return make_cpu_device(threads);
  }

  long gpu_count(const Run& run) const override {
    require_hip(run);
#ifdef ORRERY_WITH_HIP
    return hip_device_count();
#else
    throw InputError(
        "device=gpu is not built in; use device=cpu, or build Orrery with -DORRERY_GPU=hip or "
        "-DORRERY_GPU=nvidia");
#endif
  }

  std::unique_ptr<Device> open_gpu(const Run& run, long index) override {
    if (index >= gpu_count(run)) throw InputError("there is no GPU " + std::to_string(index));
#ifdef ORRERY_WITH_HIP
    return make_hip_device(index);
#else
    return nullptr;
#endif
  }

 private:
  SteadyClock clock_;
};

}  // namespace

Machine& this_machine() {
  static Hardware hardware;
  return hardware;
}

}  // namespace orrery::real
