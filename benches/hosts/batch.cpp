#include <algorithm>
#include <cmath>
#include <ctime>
#include <exoflow.hpp>
#include <iostream>

constexpr int points = 10000, few = 200, spectra = 200, repeats = 4;

static double now() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

int main() {
    const exoflow::Model model(exoflow::Config("model.kind = 'interior'"));
    const exoflow::Model eclipse(exoflow::Config::load("examples/wasp43b.toml"));
    const auto flow = exoflow::Flow::builtin("interior");
    const auto theta = model.sample_prior(points, 1);
    const auto atmospheres = eclipse.sample_prior(spectra, 1);
    const auto cotangent = eclipse.evaluate(atmospheres);
    const std::vector<double> condition{5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74};
    const exoflow::Observation planet({5.29, 1.82, 1.82, 2.51}, {0.765, 0.10, 0.43, 0.74});
    const auto posterior = flow.posterior(planet, model);
    const std::vector<std::function<void()>> calls{
        [&] { model.evaluate(theta); },
        [&] {
            for (int point = 0; point < points; ++point) {
                model.evaluate(exoflow::Values::at(theta.data() + 6 * point, 6));
            }
        },
        [&] { flow.sample(condition, points, 1); },
        [&] {
            for (int seed = 1; seed <= few; ++seed) {
                flow.sample(condition, 1, seed);
            }
        },
        [&] { eclipse.evaluate(atmospheres); },
        [&] { eclipse.vjp(atmospheres, cotangent); },
        [&] { flow.posterior(planet, model); },
        [&] {
            for (int round = 0; round < few; ++round) {
                posterior.quantiles("w_vol", {0.16, 0.5, 0.84});
            }
        },
        [&] { posterior.write_csv("target/bench.csv"); },
        [&] { exoflow::Flow::load("data/interior.safetensors"); },
    };

    for (const auto &call : calls) {
        double best = HUGE_VAL;
        for (int repeat = 0; repeat < repeats; ++repeat) {
            const double start = now();
            call();
            best = std::min(best, now() - start);
        }
        std::cout << best << '\n';
    }
}
