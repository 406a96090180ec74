// A user's program that calls everything in the header of release 0.1.0. Run it in this folder.

#include <cstdio>
#include <stdexcept>

#include <orrery/orrery.hpp>

int main() {
  const orrery::Predictor predictor = orrery::Predictor::load("models/h200.json");
  const orrery::Question nbody{
      {"workload", "nbody"}, {"device", "gpu"}, {"bodies", "1048576"}, {"nodes", "16"}};
  const orrery::Question graph{{"workload", "taskgraph"}, {"runtime", "starpu"}, {"nodes", "8"},
                               {"pattern", "fft"},        {"width", "16"},       {"steps", "100"}};
  std::vector<orrery::Answer> answers =
      predictor.on_platform("platforms/torus.xml").predict_all({nbody, graph});
  answers.push_back(predictor.with("bandwidth", "1Gbps").predict(nbody));
  for (const auto& [seconds, low_seconds, high_seconds, basis, warnings] : answers) {
    if (basis.empty() || (basis == "assumed" && warnings.empty())) return 1;
    std::printf("%.6g %.6g %.6g\n", seconds, low_seconds, high_seconds);
  }
  try {
    predictor.predict({{"workload", "nbody"}});
  } catch (const std::invalid_argument&) {
    return 0;
  }
  return 1;
}
