# The interior of K2-111 b: its posterior and evidence.
using Exoflow

model = Model("model.kind = 'interior'")
flow = builtin_flow("interior")

# Mass and radius in Earth units, Si/Fe and Mg/Fe.
planet = Observation([5.29, 1.82, 1.82, 2.51], [0.765, 0.10, 0.43, 0.74])
result = posterior(flow, planet; model)

display(result)
println("median water share: ", quantiles(result, :w_vol, 0.5))
exit(verdict(result) == :trusted ? 0 : 1)
