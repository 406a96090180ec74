#include <memory>

#include <nlohmann/json.hpp>

#include "calibrate/fit/curve.hpp"
#include "calibrate/learn/case.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/csv.hpp"
#include "scenarios/table/numbers.hpp"
#include "scenarios/table/run_table.hpp"
#include "support/files.hpp"
#include "support/require.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

std::vector<AssumedPrior> priors_of(const PublishedCurve& curve) {
  // How far the cases may move a prior. With more room, sources that are left out score worse.
  constexpr double far = 0.5;
  constexpr double near = 0.25;
  constexpr double by_ranks_sd = 0.2;
  constexpr double by_kind_sd = 0.1;
  std::vector<AssumedPrior> all{{"waiting.exponent", curve.is_weak ? 0.4 : 1, far},
                                {"waiting.exponent_sd", 0.4, near},
                                {"job.ideal", 0.02, far},
                                {"job.overhead", 0.1, far},
                                {"job.one_node", 0.02, far},
                                {"walk.ideal", 0.02, far},
                                {"walk.overhead", 0.1, far},
                                {"beyond.ideal", 0.05, far},
                                {"beyond.overhead", 0.1, far},
                                {"freedom", 3, far}};
  const auto add_term = [&](const std::string& term, double amount, double own_sd) {
    all.insert(all.end(), {{term + ".amount", amount, far},
                           {term + ".own_sd", own_sd, near},
                           {term + ".common_sd", 0.7, near},
                           {term + ".by_ranks", 1, by_ranks_sd}});
  };
  for (const auto& [term, amount] :
       std::map<std::string, double>{{"undivided", 0.05}, {"surface", 0.1}, {"waiting", 0.02}}) {
    add_term(term, amount, 1.5);
    if (curve.kind != scenarios::Kind::other)
      all.push_back({term + '.' + std::string(name_of(curve.kind)), 1, by_kind_sd});
    if (curve.device == scenarios::DeviceKind::gpu) all.push_back({term + ".gpu", 1, by_kind_sd});
  }
  add_term("onset", 0.002, 2);
  if (!curve.is_weak) {
    add_term("uncached", 0.03, 2);
    all.push_back({"uncached.exponent", 0.5, near});
  }
  for (AssumedPrior& prior : all) {
    prior.is_of_the_unseen = prior.name.starts_with("onset") || prior.name.starts_with("beyond");
    prior.name.insert(0, curve.is_weak ? "weak." : "strong.");
  }
  return all;
}

static_assert(error_freedom == 4, "these closed forms are those of four degrees of freedom");

/// The density and the distribution function of the explanations' mixture of t distributions.
std::pair<double, double> mixture_at(const Eigen::ArrayXf& weights, const Forecast& forecast,
                                     double log_seconds) {
  const Eigen::ArrayXf t = (log_seconds - forecast.log_seconds) / forecast.scale;
  const Eigen::ArrayXf root = (t.square() + 4).rsqrt();
  return {12 * (weights * root.cube() * root.square() / forecast.scale).sum(),
          0.5 + (weights * t * (t.square() + 6) * root.cube()).sum() / 2};
}

/// Predictions draw from the mixture, but learning needs a smooth function of the priors. Newton's
/// method starts from `log_seconds`.
double quantile_of(const Eigen::ArrayXf& weights, const Forecast& forecast, double probability,
                   double log_seconds) {
  double low = log_seconds - 50;
  double high = log_seconds + 50;
  for (int step = 0; step < 60; ++step) {
    const auto [density, below] = mixture_at(weights, forecast, log_seconds);
    const double excess = below - probability;
    (excess > 0 ? high : low) = log_seconds;
    log_seconds -= excess / density;
    if (std::abs(excess) < 1e-3) break;
    if (!(low < log_seconds && log_seconds < high)) log_seconds = (low + high) / 2;
  }
  return log_seconds;
}

}  // namespace

Case case_of(const PublishedCurve& curve, long reach, std::size_t fewest_known) {
  require(curve.seconds.size() > fewest_known, "a curve of {} has too few node counts",
          curve.source);
  Case made{.set = "curves",
            .source = curve.source,
            .priors = priors_of(curve),
            .seconds = {},
            .predict = {}};
  std::vector<CurveRun> known;
  std::vector<CurvePoint> asked;
  for (const auto& [nodes, seconds] : curve.seconds) {
    const auto count = static_cast<double>(nodes);
    const double work = curve.is_weak ? count : 1;
    const CurvePoint point{.nodes = count,
                           .work = work,
                           .share = work / count,
                           .ranks_per_node = static_cast<double>(curve.ranks_per_node)};
    if (known.size() < fewest_known || reach * nodes <= curve.seconds.rbegin()->first) {
      known.push_back({point, seconds});
    } else {
      asked.push_back(point);
      made.seconds.push_back(seconds);
    }
  }
  // The last answers, from which the next search starts.
  std::vector<std::array<double, 3>> logs(asked.size());
  made.predict = [=](const Priors& priors) mutable {
    const Curve fitted(known, curve.kind, curve.device, priors);
    std::vector<Estimate> estimates;
    for (std::size_t i = 0; i < asked.size(); ++i) {
      const Forecast forecast = fitted.forecast(asked[i]);
      const auto quantile = [&](std::size_t which, double probability) {
        double& found = logs[i].at(which);
        found = quantile_of(fitted.weights(), forecast, probability, found);
        return std::exp(found);
      };
      estimates.push_back({quantile(0, 0.5), quantile(1, 0.05), quantile(2, 0.95)});
    }
    return estimates;
  };
  made.log_densities = [=, seconds = made.seconds](const Priors& priors) {
    const Curve fitted(known, curve.kind, curve.device, priors);
    std::vector<double> densities;
    for (std::size_t i = 0; i < asked.size(); ++i) {
      const Forecast forecast = fitted.forecast(asked[i]);
      densities.push_back(
          std::log(mixture_at(fitted.weights(), forecast, std::log(median(seconds[i]))).first));
    }
    return densities;
  };
  return made;
}

std::vector<Case> curve_cases(const std::filesystem::path& folder) {
  using namespace scenarios;
  constexpr long most_count = 1L << 30;
  std::map<std::string, PublishedCurve> curves;
  const auto series = nlohmann::json::parse(read_file(folder / "series.json", max_table_bytes));
  for (const auto& [name, about] : series.items()) {
    curves[name] = {about.at("repo"),
                    value_named<Kind>("family", about.at("family").get<std::string>()),
                    value_named<DeviceKind>("device", about.at("device").get<std::string>()),
                    about.at("scaling") == "weak"};
  }
  const std::filesystem::path file = folder / "curves.csv";
  std::vector<std::string> header;
  read_csv(read_file(file, max_table_bytes), ',', file, [&](std::size_t, auto fields) {
    if (header.empty()) {
      header.assign(fields.begin(), fields.end());
      return true;
    }
    const auto cell = [&](const std::string& column) {
      const std::size_t index = std::ranges::find(header, column) - header.begin();
      require(index < fields.size(), "{} lacks the column {}", file.string(), column);
      return fields[index];
    };
    PublishedCurve& curve = curves.at(cell("series"));
    if (const std::string ranks = cell("ranks_per_node"); !ranks.empty())
      curve.ranks_per_node = parse_count("ranks_per_node", ranks, 1, most_count);
    curve.seconds[parse_count("nodes", cell("nodes"), 1, most_count)].push_back(
        parse_real("seconds", cell("seconds")));
    return true;
  });
  std::vector<Case> cases;
  for (const auto& [name, curve] : curves) {
    // The curves of one source are much alike, so together they count as the root of their number.
    const auto alike = std::ranges::count_if(curves, [&own = curve](const auto& other) {
      return other.second.source == own.source && other.second.is_weak == own.is_weak;
    });
    constexpr double usual_count = 10;
    const double weight = std::sqrt(usual_count / static_cast<double>(alike));
    cases.emplace_back(case_of(curve)).weight = weight;
    // Users may have only two node counts, and ask about more than eight times the nodes.
    Case& further = cases.emplace_back(case_of(curve, 16, 2));
    further.set.clear();
    further.weight = weight / 2;
  }
  return cases;
}

}  // namespace orrery::calibrate
