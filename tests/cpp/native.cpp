// What only C++ has: moves, ranges and exceptions.
#undef NDEBUG
#include <array>
#include <cassert>
#include <exoflow.hpp>
#include <sstream>

using namespace exoflow;

namespace {

template <class... Types>
constexpr bool are_move_only =
    ((!std::is_copy_constructible_v<Types> && !std::is_copy_assignable_v<Types> &&
      std::is_nothrow_move_constructible_v<Types> && std::is_nothrow_move_assignable_v<Types>) &&
     ...);

static_assert(are_move_only<Config, Model, Observation, Flow, Posterior>);
static_assert(!std::is_convertible_v<std::vector<float>, Values>);

bool is_refused(const std::function<void()> &call, const std::string &words) {
    try {
        call();
    } catch (const Error &error) {
        return error.status() == EXOFLOW_INVALID_ARGUMENT &&
               std::string(error.what()).find(words) != std::string::npos;
    }
    return false;
}

void any_contiguous_range_goes_in(const Model &model) {
    const double plain[6] = {1.0, 0.325, 0.0, 0.0, 0.423, 0.519};
    const std::array<double, 6> array{1.0, 0.325, 0.0, 0.0, 0.423, 0.519};
    const auto expected = model.evaluate({1.0, 0.325, 0.0, 0.0, 0.423, 0.519});
    assert(expected.size() == 4 && model.evaluate(plain) == expected);
    assert(model.evaluate(array) == expected && model.evaluate({}).empty());
    assert(is_refused([&] { model.evaluate(Values::at(plain, 5)); }, "theta has 5 elements"));
    const Values named = {1.0, 0.325, 0.0, 0.0, 0.423, 0.519};
    assert(model.evaluate(named) == expected);
    assert(is_refused([&] { model.sample_prior(-1, 1); }, "count is -1"));
}

void moved_objects_are_refused_and_copies_live_on(Model model) {
    const Observation planet({5.29, 1.82, 1.82, 2.51}, {0.765, 0.10, 0.43, 0.74});
    auto flow = Flow::builtin("interior");
    for (int round = 0; round < 5; ++round) {
        flow = Flow::builtin("interior").copy();
    }
    const Model taken = std::move(model);
    assert(is_refused([&] { flow.posterior(planet, model); }, "model is null"));

    Config config;
    const Config moved = std::move(config);
    assert(is_refused([&] { flow.posterior(planet, taken, config); }, "config is null"));

    std::ostringstream out;
    out << flow.posterior(planet.copy(), taken, Config("retrieval.target_ess = 500")).copy();
    assert(out.str().find("verdict  trusted") != std::string::npos);
}

void a_callback_s_exception_is_thrown_again(const Model &model) {
    const Config config("network.blocks = 1\ntraining.simulations = 100");
    int epochs = 0;
    try {
        Flow::train(model, config, [&](std::int64_t, double, double) -> bool { throw ++epochs; });
        assert(false);
    } catch (int thrown) {
        assert(thrown == 1 && epochs == 1);
    }
}

void an_atmosphere_gives_lists_and_empty_batches() {
    auto config = Config::load("one_bin.toml");
    assert(Model(config).warnings().empty());
    assert(is_refused([&] { Model(config).evaluate({1000.0}); }, "theta has 1 elements"));

    config.update("model.parameters.temperature_k = [50, 1500]");
    config.update("model.top_pressure_pa = 1e-5");
    const Model model(config);
    // One for the temperatures, and one for the pressures.
    assert(model.warnings().size() == 2);
    assert(model.vjp({}, {}).gradient.empty() && model.jacobian({}).jacobian.empty());
    assert(model.jacobian({800.0, 900.0, 1000.0}).jacobian.size() == 3);
}

}  // namespace

int main() {
    const Model model(Config("model.kind = 'interior'"));
    any_contiguous_range_goes_in(model);
    moved_objects_are_refused_and_copies_live_on(model.copy());
    a_callback_s_exception_is_thrown_again(model);
    an_atmosphere_gives_lists_and_empty_batches();
}
