// The dayside of WASP-43 b: a model beside the data, with ln L and its gradient.
//
// Run it from the folder that holds examples/.
#include <cstdio>
#include <exoflow.hpp>
#include <iostream>

constexpr double ppm = 1e6;

int main() try {
    const auto config = exoflow::Config::load("examples/wasp43b.toml");
    const exoflow::Model model(config);
    const auto dayside = exoflow::Observation::load(config);
    for (const std::string &warning : model.warnings()) {
        std::cerr << warning << '\n';
    }

    // Four temperatures in K, and log10 of the mixing ratios of H2O, CO, CO2 and CH4.
    const std::vector<double> theta{1900, 1500, 1620, 1600, -4.3, -5.4, -8, -10};
    const auto bins = model.bins();
    const auto data = dayside.values();
    const auto depths = model.evaluate(theta);

    // The vjp carries d ln L / d depth back to the parameters. These errors are symmetric.
    std::vector<double> cotangent;
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        const double sigma = data[bin].sigma_plus;
        cotangent.push_back((data[bin].y - depths[bin]) / (sigma * sigma));
    }
    const auto gradient = model.vjp(theta, cotangent).gradient;

    std::printf(" centre/um  width/um  data/ppm error/ppm model/ppm\n");
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        std::printf("%10.4f%10.4f%10.1f%10.1f%10.1f\n", bins[bin].wavelength_um,
                    bins[bin].full_width_um, ppm * data[bin].y, ppm * data[bin].sigma_plus,
                    ppm * depths[bin]);
    }
    std::printf("\nln L %.2f, with the gradient\n", dayside.ln_likelihood(depths)[0]);
    const auto names = model.names(exoflow::Group::parameters);
    for (std::size_t index = 0; index < names.size(); ++index) {
        std::printf("%-20s%10.2E\n", names[index].c_str(), gradient[index]);
    }
    return 0;
} catch (const exoflow::Error &error) {
    std::cerr << "exoflow: " << error.what() << '\n';
    return 1;
}
