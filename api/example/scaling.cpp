// Strong scaling of an N-body, on the model's network and on one that is ten times slower.

#include <cstdio>
#include <stdexcept>

#include <orrery/orrery.hpp>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fprintf(stderr, "usage: scaling MODEL cpu|gpu\n");
    return 2;
  }
  try {
    const auto predictor = orrery::Predictor::load(argv[1]);
    const auto slower = predictor.with("bandwidth", "0.1x");
    std::printf("nodes,seconds,low_seconds,high_seconds,slower_network_seconds\n");
    for (const char* nodes : {"1", "8", "64"}) {
      const orrery::Question run{
          {"workload", "nbody"}, {"device", argv[2]}, {"bodies", "65536"}, {"nodes", nodes}};
      const orrery::Answer answer = predictor.predict(run);
      std::printf("%s,%.9g,%.9g,%.9g,%.9g\n", nodes, answer.seconds, answer.low_seconds,
                  answer.high_seconds, slower.predict(run).seconds);
    }
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
