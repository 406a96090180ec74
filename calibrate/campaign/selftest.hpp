#pragma once

#include <functional>
#include <optional>
#include <string>

#include "calibrate/campaign/selftest_plan.hpp"
#include "scenarios/names.hpp"

namespace orrery::calibrate {

/// Only `failed` fails the self-test. `found` reports a version or a count, and is not a check.
enum class Verdict : std::uint8_t { found, ok, skipped, warning, failed };
inline constexpr auto verdict_names =
    scenarios::name_list("found", "ok", "skipped", "warning", "failed");

struct Finding {
  std::string subject;
  Verdict verdict = Verdict::ok;
  std::string detail{};
  std::string remedy{};
};

/// Reports the versions in use, and then each check as it ends. Returns how many failed.
long run_selftest(const Launcher& launcher, const Resources& resources, Backends backends,
                  std::optional<double> timeout_seconds,
                  const std::function<void(const Finding&)>& report);

}  // namespace orrery::calibrate
