#pragma once

#include <functional>

#include "questions/predict.hpp"

namespace orrery::model {

using calibrate::Estimate;

/// One way to run a problem. The prediction and the platform must outlive it.
struct Candidate {
  scenarios::Run run;
  const Prediction* prediction = nullptr;
  const platforms::Platform* platform = nullptr;
};

/// The second candidate's time divided by the first's.
using TimeRatio = std::function<Estimate(const Candidate& first, const Candidate& second)>;

/// Estimates ratios from paired draws, so that the uncertainty which both candidates share cancels.
/// The model must outlive the result.
TimeRatio paired_ratios(const Model& model);

/// The ratio of any quantity, given the ratio of the times. Empty unless both candidates have the
/// quantity and the first's is above zero.
std::optional<Estimate> ratio_of(Quantity quantity, const Candidate& first, const Candidate& second,
                                 const Estimate& time_ratio);

/// An assumed tolerance: a choice that may be worse than the best by this factor is still safe.
inline constexpr double indifference = 1.05;

/// The conclusion that a ratio's whole interval supports. `same` means within `indifference`.
enum class Verdict : std::uint8_t { less, at_most, same, at_least, more, cannot_tell };

Verdict verdict_on(const Estimate& ratio);

/// The verdict in words, such as "faster", "no slower" or "cannot tell".
std::string_view name_for_times(Verdict verdict);

}  // namespace orrery::model
