#include <algorithm>
#include <ctime>
#include <exoflow.hpp>
#include <iostream>

constexpr int points = 10000, repeats = 6;

static double now() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

int main() {
    const exoflow::Model model(exoflow::Config("model.kind = 'interior'"));
    const auto flow = exoflow::Flow::builtin("interior");
    const auto theta = model.sample_prior(points, 1);
    double evaluating = 1e9, sampling = 1e9;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const double start = now();
        model.evaluate(theta);
        const double middle = now();
        flow.sample({5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74}, points, 1);
        sampling = std::min(sampling, now() - middle);
        evaluating = std::min(evaluating, middle - start);
    }
    std::cout << evaluating << ' ' << sampling << '\n';
}
