#pragma once

#include <functional>

#include "model/questions/predict.hpp"

namespace orrery::model {

using calibrate::Estimate;

/// One way to run a problem. What it points to must outlive it.
struct Candidate {
  scenarios::Run run;
  const Prediction* prediction = nullptr;
  const platforms::Platform* platform = nullptr;
};

/// The second's time over the first's.
using TimeRatio = std::function<Estimate(const Candidate& first, const Candidate& second)>;

/// From paired draws, so that doubt which both share cancels. The model must outlive it.
TimeRatio paired_ratios(const Model& model);

/// The same for any quantity, given that of the times. Nothing unless both have it and the first's
/// is above zero.
std::optional<Estimate> ratio_of(Quantity quantity, const Candidate& first, const Candidate& second,
                                 const Estimate& time_ratio);

/// Assumed: a choice that may be this much worse than the best is still a safe one.
inline constexpr double indifference = 1.05;

/// What a ratio's whole interval allows one to say. `same` is within the indifference.
enum class Verdict : std::uint8_t { less, at_most, same, at_least, more, cannot_tell };

Verdict verdict_on(const Estimate& ratio);

/// Such as faster, "no slower" or "cannot tell".
std::string_view name_for_times(Verdict verdict);

}  // namespace orrery::model
