// The interior of K2-111 b: its posterior and evidence.
#include <exoflow.hpp>
#include <iostream>

int main() try {
    const exoflow::Model model(exoflow::Config("model.kind = 'interior'"));
    const auto flow = exoflow::Flow::builtin("interior");

    // Mass and radius in Earth units, Si/Fe and Mg/Fe.
    const exoflow::Observation planet({5.29, 1.82, 1.82, 2.51}, {0.765, 0.10, 0.43, 0.74});
    const auto posterior = flow.posterior(planet, model);

    std::cout << posterior << '\n';
    std::cout << "median water share: " << posterior.quantiles("w_vol", {0.5})[0] << '\n';
    return posterior.verdict() == exoflow::Verdict::trusted ? 0 : 1;
} catch (const exoflow::Error &error) {
    std::cerr << "exoflow: " << error.what() << '\n';
    return 1;
}
