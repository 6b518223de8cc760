#include <algorithm>
#include <cmath>
#include <ctime>
#include <exoflow.hpp>
#include <iostream>

constexpr int points = 10000, spectra = 200, repeats = 6;

static double now() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

int main() {
    const exoflow::Model model(exoflow::Config("model.kind = 'interior'"));
    const exoflow::Model eclipse(exoflow::Config::load("examples/wasp43b.toml"));
    const auto flow = exoflow::Flow::builtin("interior");
    const auto theta = model.sample_prior(points, 1);
    const auto atmospheres = eclipse.sample_prior(spectra, 1);
    const auto cotangent = eclipse.evaluate(atmospheres);
    const std::vector<std::function<void()>> calls{
        [&] { model.evaluate(theta); },
        [&] { flow.sample({5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74}, points, 1); },
        [&] { eclipse.evaluate(atmospheres); },
        [&] { eclipse.vjp(atmospheres, cotangent); },
    };

    std::vector<double> best(calls.size(), HUGE_VAL);
    for (int repeat = 0; repeat < repeats; ++repeat) {
        for (std::size_t call = 0; call < calls.size(); ++call) {
            const double start = now();
            calls[call]();
            best[call] = std::min(best[call], now() - start);
        }
    }
    for (const double seconds : best) {
        std::cout << seconds << '\n';
    }
}
