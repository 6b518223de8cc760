// The dayside of WASP-43 b: its temperatures and gases, from Hubble's and Spitzer's eclipses.
//
// Run it from the folder that holds examples/.
#include <exoflow.hpp>
#include <iostream>

int main() try {
    const auto config = exoflow::Config::load("examples/wasp43b.toml");
    const exoflow::Model model(config);
    const auto dayside = exoflow::Observation::load(config);
    for (const std::string &warning : model.warnings()) {
        std::cerr << warning << '\n';
    }

    exoflow::Retrieval retrieval(exoflow::Prior::of_model(model), dayside, config);
    retrieval.run(model);
    std::cout << retrieval.posterior() << '\n';
    return 0;
} catch (const exoflow::Error &error) {
    std::cerr << "exoflow: " << error.what() << '\n';
    return 1;
}
