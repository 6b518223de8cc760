# The dayside of WASP-43 b: a model beside the data, with ln L and its gradient.
using Exoflow
using Printf

const PPM = 1e6

config = Config(path = joinpath(@__DIR__, "..", "wasp43b.toml"))
model = Model(config)
dayside = Observation(config)
for warning in Exoflow.warnings(model)
    println(stderr, warning)
end

# Four temperatures in K, and log10 of the mixing ratios of H2O, CO, CO2 and CH4.
theta = [1900, 1500, 1620, 1600, -4.3, -5.4, -8, -10]
wavelengths_um, full_widths_um = Exoflow.bins(model)
measured, _, sigma = values(dayside)
depths = evaluate(model, theta)

# The vjp carries d ln L / d depth back to the parameters. These errors are symmetric.
(; gradient) = Exoflow.vjp(model, theta, (measured - depths) ./ sigma .^ 2)

println(" centre/um  width/um  data/ppm error/ppm model/ppm")
for row in zip(wavelengths_um, full_widths_um, PPM * measured, PPM * sigma, PPM * depths)
    @printf("%10.4f%10.4f%10.1f%10.1f%10.1f\n", row...)
end
@printf("\nln L %.2f, with the gradient\n", ln_likelihood(dayside, depths))
for (name, slope) in zip(names(model), gradient)
    @printf("%-20s%10.2E\n", name, slope)
end
