// exoflow for C++17: move-only classes over the C API, which exoflow.h documents.
//
// Arrays are flat, with each point contiguous. Any contiguous range of doubles goes in, and a
// std::vector comes out. Every failure throws exoflow::Error.
#ifndef EXOFLOW_HPP
#define EXOFLOW_HPP

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <ostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "exoflow.h"

namespace exoflow {

/// A failed call. what() names the argument, its value and the remedy.
class Error : public std::runtime_error {
public:
    Error(exoflow_status status, const std::string &message)
        : std::runtime_error(message), status_(status) {}

    exoflow_status status() const noexcept { return status_; }

private:
    exoflow_status status_;
};

/// A group of named columns.
enum class Group : std::int32_t {
    parameters = EXOFLOW_PARAMETERS,
    observables = EXOFLOW_OBSERVABLES,
    derived = EXOFLOW_DERIVED,
    profile = EXOFLOW_PROFILE,
    conditions = EXOFLOW_CONDITIONS,
    columns = EXOFLOW_COLUMNS,
};

/// Whether a posterior can be published. Later releases may add reasons for doubt.
enum class Verdict : std::int32_t {
    trusted = EXOFLOW_TRUSTED,
    unverified = EXOFLOW_UNVERIFIED,
    not_converged = EXOFLOW_NOT_CONVERGED,
    misfit = EXOFLOW_MISFIT,
    out_of_range = EXOFLOW_OUT_OF_RANGE,
    incomplete = EXOFLOW_INCOMPLETE,
};

struct Estimate {
    double value, error;
};

struct Moments {
    double mean, sd;
};

struct Range {
    double lower, upper;
};

struct Evaluation {
    std::vector<double> y, derived;
};

/// y[n][observables] and gradient[n][parameters].
struct Vjp {
    std::vector<double> y, gradient;
};

/// y[n][observables] and jacobian[n][observables][parameters].
struct Linearisation {
    std::vector<double> y, jacobian;
};

/// The width is 0 for a channel whose table does not give one.
struct Bin {
    double wavelength_um, full_width_um;
};

/// One that was not observed is NaN, with infinite errors.
struct Measurement {
    double y, sigma_minus, sigma_plus;
};

struct Transformed {
    std::vector<double> points, ln_det;
};

/// Called after each epoch; false ends the training. An exception ends it too, and is rethrown.
using Progress =
    std::function<bool(std::int64_t epoch, double training_loss, double validation_loss)>;

/// An array argument: a contiguous range of doubles, which it borrows, or a braced list.
class Values {
public:
    Values() = default;

    Values(std::initializer_list<double> list)
        : listed_(list), size_(static_cast<std::int64_t>(list.size())) {}

    template <class Contiguous,
              class Pointer = decltype(std::data(std::declval<const Contiguous &>())),
              class = std::enable_if_t<std::is_convertible_v<Pointer, const double *>>>
    Values(const Contiguous &range) : Values(std::data(range), std::size(range), Borrow{}) {}

    /// For memory that no container owns.
    static Values at(const double *data, std::size_t size) { return {data, size, Borrow{}}; }

    const double *data() const noexcept { return listed_.empty() ? data_ : listed_.data(); }
    std::int64_t size() const noexcept { return size_; }

private:
    struct Borrow {};

    Values(const double *data, std::size_t size, Borrow)
        : data_(data), size_(static_cast<std::int64_t>(size)) {}

    std::vector<double> listed_;
    const double *data_ = nullptr;
    std::int64_t size_ = 0;
};

namespace detail {

inline void check(exoflow_status status) {
    if (status != EXOFLOW_OK) {
        const std::int64_t len = exoflow_last_error(nullptr, 0);
        std::string message(static_cast<std::size_t>(len), '\0');
        exoflow_last_error(message.data(), len + 1);
        throw Error(status, message);
    }
}

/// Calls a function whose last argument is its one output.
template <class Output, class Function, class... Arguments>
Output get(Function function, Arguments... arguments) {
    Output output{};
    check(function(arguments..., &output));
    return output;
}

/// Calls a function whose last arguments are two doubles.
template <class Pair, class Function, class... Arguments>
Pair get_pair(Function function, Arguments... arguments) {
    double first = 0, second = 0;
    check(function(arguments..., &first, &second));
    return {first, second};
}

template <class Function, class... Arguments>
std::string get_text(Function function, Arguments... arguments) {
    const auto len = get<std::int64_t>(function, arguments..., nullptr, 0);
    std::string text(static_cast<std::size_t>(len), '\0');
    check(function(arguments..., text.data(), len + 1, nullptr));
    return text;
}

inline std::vector<double> matrix(std::int64_t rows, std::int64_t width) {
    if (rows < 0 || (width > 0 && rows > PTRDIFF_MAX / width)) {
        throw Error(EXOFLOW_INVALID_ARGUMENT,
                    "count is " + std::to_string(rows) + "; no array can have that many points");
    }
    try {
        return std::vector<double>(static_cast<std::size_t>(rows * width));
    } catch (const std::exception &) {
        throw Error(EXOFLOW_OUT_OF_MEMORY,
                    "cannot allocate " + std::to_string(rows) + " points; ask for fewer");
    }
}

/// Calls a function whose last arguments are an array to fill.
template <class Function, class... Arguments>
std::vector<double> get_matrix(std::int64_t rows, std::int64_t width, Function function,
                               Arguments... arguments) {
    std::vector<double> values = matrix(rows, width);
    check(function(arguments..., values.data(), rows * width));
    return values;
}

/// As get_matrix, for rows that are structs of nothing but doubles.
template <class Row, class Function, class... Arguments>
std::vector<Row> get_rows(std::int64_t count, Function function, Arguments... arguments) {
    const auto values = get_matrix(count, sizeof(Row) / sizeof(double), function, arguments...);
    std::vector<Row> rows(static_cast<std::size_t>(count));
    std::memcpy(rows.data(), values.data(), rows.size() * sizeof(Row));
    return rows;
}

inline void check_same_size(const char *name, Values values, Values y) {
    check(exoflow_check_extent(name, values.size(), y.size()));
}

template <class Raw, void (*release)(Raw *)>
class Handle {
public:
    /// Takes over a handle that the C API made.
    explicit Handle(Raw *raw) noexcept : raw_(raw) {}

    /// For the C API. It is null once the object has been moved from.
    Raw *raw() const noexcept { return raw_.get(); }

private:
    struct Release {
        void operator()(Raw *raw) const noexcept { release(raw); }
    };
    std::unique_ptr<Raw, Release> raw_;
};

/// A handle with groups of named columns.
template <class Raw, void (*release)(Raw *), auto count_of, auto name_of, auto unit_of>
class Labelled : public Handle<Raw, release> {
public:
    using Handle<Raw, release>::Handle;

    std::int64_t count(Group group) const {
        return get<std::int64_t>(count_of, this->raw(), static_cast<std::int32_t>(group));
    }

    std::vector<std::string> names(Group group) const { return labels(name_of, group); }
    std::vector<std::string> units(Group group) const { return labels(unit_of, group); }

private:
    std::vector<std::string> labels(decltype(name_of) label_of, Group group) const {
        std::vector<std::string> texts;
        for (std::int64_t index = 0, end = count(group); index < end; ++index) {
            texts.push_back(
                get_text(label_of, this->raw(), static_cast<std::int32_t>(group), index));
        }
        return texts;
    }
};

/// Keeps a callback's exception from unwinding through the library.
struct Reporter {
    const Progress &progress;
    std::exception_ptr failure;

    static std::int32_t call(void *self, std::int64_t epoch, double training, double validation) {
        auto &reporter = *static_cast<Reporter *>(self);
        try {
            return reporter.progress && !reporter.progress(epoch, training, validation);
        } catch (...) {
            reporter.failure = std::current_exception();
            return 1;
        }
    }
};

}  // namespace detail

/// The EXOFLOW_VERSION_NUMBER of the library that is running.
inline std::int32_t version() noexcept { return exoflow_version(); }

/// Options, as TOML.
class Config : public detail::Handle<exoflow_config, exoflow_config_free> {
public:
    using Handle::Handle;

    explicit Config(const std::string &toml = "")
        : Handle(detail::get<exoflow_config *>(exoflow_config_new, toml.c_str())) {}

    static Config load(const std::string &path) {
        return Config(detail::get<exoflow_config *>(exoflow_config_load, path.c_str()));
    }

    Config copy() const {
        return Config(detail::get<exoflow_config *>(exoflow_config_copy, raw()));
    }

    /// As raw(), but it throws once moved from: to the C API a null config means the defaults.
    const exoflow_config *live() const { return raw() ? raw() : copy().raw(); }

    /// Sets the keys that `toml` gives, and keeps the others.
    void update(const std::string &toml) {
        detail::check(exoflow_config_update(raw(), toml.c_str()));
    }
};

/// A forward model.
class Model : public detail::Labelled<exoflow_model, exoflow_model_free, exoflow_model_count,
                                      exoflow_model_name, exoflow_model_unit> {
public:
    using Labelled::Labelled;

    explicit Model(const Config &config)
        : Labelled(detail::get<exoflow_model *>(exoflow_model_new, config.raw())) {}

    Model copy() const { return Model(detail::get<exoflow_model *>(exoflow_model_copy, raw())); }

    /// The bin of each observable of a spectrum.
    std::vector<Bin> bins() const {
        return detail::get_rows<Bin>(count(Group::observables), exoflow_model_bins, raw());
    }

    /// What a user should know, such as where the prior reaches beyond the opacity tables.
    std::vector<std::string> warnings() const {
        std::istringstream text(detail::get_text(exoflow_model_warnings, raw()));
        std::vector<std::string> lines;
        for (std::string line; std::getline(text, line);) {
            lines.push_back(line);
        }
        return lines;
    }

    /// The observables of any number of points. An unphysical point gives NaN.
    std::vector<double> evaluate(Values theta) const {
        return detail::get_matrix(count_points(theta), count(Group::observables),
                                  exoflow_model_evaluate, raw(), theta.data(), theta.size());
    }

    Evaluation evaluate_derived(Values theta) const {
        const std::int64_t points = count_points(theta);
        auto y = detail::matrix(points, count(Group::observables));
        auto derived =
            detail::get_matrix(points, count(Group::derived), exoflow_model_evaluate_derived, raw(),
                               theta.data(), theta.size(), y.data(), Values(y).size());
        return {std::move(y), std::move(derived)};
    }

    /// The observables, and for each point the gradient of their sum weighted by its cotangent.
    Vjp vjp(Values theta, Values cotangent) const {
        const std::int64_t points = count_points(theta);
        auto y = detail::matrix(points, count(Group::observables));
        auto gradient = detail::get_matrix(points, count(Group::parameters), exoflow_model_vjp,
                                           raw(), theta.data(), theta.size(), cotangent.data(),
                                           cotangent.size(), y.data(), Values(y).size());
        return {std::move(y), std::move(gradient)};
    }

    /// The observables, and the derivative of each by every parameter.
    Linearisation jacobian(Values theta) const {
        auto y = detail::matrix(count_points(theta), count(Group::observables));
        const std::int64_t y_len = Values(y).size();
        auto derivatives =
            detail::get_matrix(y_len, count(Group::parameters), exoflow_model_jacobian, raw(),
                               theta.data(), theta.size(), y.data(), y_len);
        return {std::move(y), std::move(derivatives)};
    }

    /// Why one point is unphysical, or nothing if it is fine.
    std::string rejection(Values theta) const {
        return detail::get_text(exoflow_model_rejection, raw(), theta.data(), theta.size());
    }

    /// An atmosphere's number of layers, or a suggestion for an interior.
    std::int64_t profile_levels() const {
        return detail::get<std::int64_t>(exoflow_model_profile_levels, raw());
    }

    /// One planet's state at `profile_levels()` depths, from the centre out.
    std::vector<double> profile(Values theta) const { return profile(theta, profile_levels()); }

    /// The same at `levels` depths, which only an interior lets you choose.
    std::vector<double> profile(Values theta, std::int64_t levels) const {
        return detail::get_matrix(levels, count(Group::profile), exoflow_model_profile, raw(),
                                  theta.data(), theta.size());
    }

    std::vector<double> sample_prior(std::int64_t points, std::int64_t seed) const {
        return detail::get_matrix(points, count(Group::parameters), exoflow_model_sample_prior,
                                  raw(), seed);
    }

private:
    /// With no free parameter, an empty theta is one point.
    std::int64_t count_points(Values theta) const {
        const std::int64_t parameters = count(Group::parameters);
        return parameters == 0 ? 1 : theta.size() / parameters;
    }
};

/// Measured values with Gaussian errors. An infinite error means "not observed".
class Observation : public detail::Handle<exoflow_observation, exoflow_observation_free> {
public:
    using Handle::Handle;

    Observation(Values y, Values sigma) : Handle(independent(y, sigma)) {}

    static Observation asymmetric(Values y, Values sigma_minus, Values sigma_plus) {
        detail::check_same_size("sigma_minus", sigma_minus, y);
        detail::check_same_size("sigma_plus", sigma_plus, y);
        return Observation(detail::get<exoflow_observation *>(exoflow_observation_asymmetric,
                                                              y.data(), sigma_minus.data(),
                                                              sigma_plus.data(), y.size()));
    }

    static Observation correlated(Values y, Values covariance) {
        return Observation(detail::get<exoflow_observation *>(exoflow_observation_correlated,
                                                              y.data(), y.size(), covariance.data(),
                                                              covariance.size()));
    }

    /// The depths in the config's `[[spectrum]]` files, in the order of its model's bins.
    static Observation load(const Config &config) {
        return Observation(
            detail::get<exoflow_observation *>(exoflow_observation_load, config.raw()));
    }

    Observation copy() const {
        return Observation(detail::get<exoflow_observation *>(exoflow_observation_copy, raw()));
    }

    std::int64_t count() const {
        return detail::get<std::int64_t>(exoflow_observation_count, raw());
    }

    std::vector<Measurement> values() const {
        return detail::get_rows<Measurement>(count(), exoflow_observation_values, raw());
    }

    /// The normalised log likelihood of each prediction.
    std::vector<double> ln_likelihood(Values y) const {
        return detail::get_matrix(y.size() / count(), 1, exoflow_observation_ln_likelihood, raw(),
                                  y.data(), y.size());
    }

private:
    static exoflow_observation *independent(Values y, Values sigma) {
        detail::check_same_size("sigma", sigma, y);
        return detail::get<exoflow_observation *>(exoflow_observation_new, y.data(), sigma.data(),
                                                  y.size());
    }
};

/// Weighted draws, with the evidence and a verdict. `<<` prints its report.
class Posterior
    : public detail::Labelled<exoflow_posterior, exoflow_posterior_free, exoflow_posterior_count,
                              exoflow_posterior_name, exoflow_posterior_unit> {
public:
    using Labelled::Labelled;

    Posterior copy() const {
        return Posterior(detail::get<exoflow_posterior *>(exoflow_posterior_copy, raw()));
    }

    std::int64_t draws() const {
        std::int64_t draws = 0, columns = 0;
        detail::check(exoflow_posterior_shape(raw(), &draws, &columns));
        return draws;
    }

    std::int64_t column(const std::string &name) const {
        return detail::get<std::int64_t>(exoflow_posterior_column, raw(), name.c_str());
    }

    std::vector<double> quantiles(const std::string &name, Values levels) const {
        auto values = detail::matrix(levels.size(), 1);
        detail::check(exoflow_posterior_quantiles(raw(), column(name), levels.data(), levels.size(),
                                                  values.data()));
        return values;
    }

    Moments moments(const std::string &name) const {
        return detail::get_pair<Moments>(exoflow_posterior_moments, raw(), column(name));
    }

    /// All draws. They mean nothing without weights(); resample() gives equally weighted ones.
    std::vector<double> samples() const {
        return detail::get_matrix(draws(), count(Group::columns), exoflow_posterior_samples, raw());
    }

    std::vector<double> weights() const {
        return detail::get_matrix(draws(), 1, exoflow_posterior_weights, raw());
    }

    std::vector<double> resample(std::int64_t points, std::int64_t seed) const {
        return detail::get_matrix(points, count(Group::columns), exoflow_posterior_resample, raw(),
                                  seed);
    }

    Estimate evidence() const {
        return detail::get_pair<Estimate>(exoflow_posterior_evidence, raw());
    }
    Estimate elbo() const { return detail::get_pair<Estimate>(exoflow_posterior_elbo, raw()); }
    double ess() const { return detail::get<double>(exoflow_posterior_ess, raw()); }

    std::int64_t model_calls() const {
        return detail::get<std::int64_t>(exoflow_posterior_model_calls, raw());
    }

    Verdict verdict() const {
        return static_cast<Verdict>(detail::get<std::int32_t>(exoflow_posterior_verdict, raw()));
    }

    std::string explanation() const {
        return detail::get_text(exoflow_posterior_explanation, raw());
    }
    std::string report() const { return detail::get_text(exoflow_posterior_report, raw()); }

    friend std::ostream &operator<<(std::ostream &out, const Posterior &posterior) {
        return out << posterior.report();
    }
};

/// A trained network. `condition` holds one condition for all points, or one for each.
class Flow : public detail::Labelled<exoflow_flow, exoflow_flow_free, exoflow_flow_count,
                                     exoflow_flow_name, exoflow_flow_unit> {
public:
    using Labelled::Labelled;

    static Flow builtin(const std::string &name) {
        return Flow(detail::get<exoflow_flow *>(exoflow_flow_builtin, name.c_str()));
    }

    static Flow load(const std::string &path) {
        return Flow(detail::get<exoflow_flow *>(exoflow_flow_load, path.c_str()));
    }

    static Flow from_bytes(const void *bytes, std::size_t size) {
        return Flow(detail::get<exoflow_flow *>(exoflow_flow_from_bytes, bytes,
                                                static_cast<std::int64_t>(size)));
    }

    /// Trains on `rows` points of theta, conditioned on the exact y.
    static Flow train(Values theta, Values y, std::int64_t rows, const Config &config = Config(),
                      const Progress &progress = {}) {
        return trained(progress, exoflow_flow_train, config.live(), theta.data(), theta.size(),
                       y.data(), y.size(), rows);
    }

    /// Trains on noisy simulations of a model, for posterior().
    static Flow train(const Model &model, const Config &config = Config(),
                      const Progress &progress = {}) {
        return trained(progress, exoflow_flow_train_on_model, model.raw(), config.live());
    }

    Flow copy() const { return Flow(detail::get<exoflow_flow *>(exoflow_flow_copy, raw())); }

    void save(const std::string &path) const {
        detail::check(exoflow_flow_save(raw(), path.c_str()));
    }

    /// The training range of one parameter or observable.
    Range range(Group group, std::int64_t index) const {
        return detail::get_pair<Range>(exoflow_flow_range, raw(), static_cast<std::int32_t>(group),
                                       index);
    }

    /// All that the weight file says of the flow, as JSON.
    std::string description() const { return detail::get_text(exoflow_flow_description, raw()); }

    /// The posterior, corrected with the model.
    Posterior posterior(const Observation &observation, const Model &model,
                        const Config &config = Config()) const {
        // To the C API a null model means "no correction", so a moved-from one is refused first.
        model.count(Group::parameters);
        return Posterior(detail::get<exoflow_posterior *>(
            exoflow_flow_posterior, raw(), observation.raw(), model.raw(), config.live()));
    }

    /// The network's own, unverified posterior.
    Posterior posterior(const Observation &observation, const Config &config = Config()) const {
        return Posterior(detail::get<exoflow_posterior *>(
            exoflow_flow_posterior, raw(), observation.raw(), nullptr, config.live()));
    }

    std::vector<double> sample(Values condition, std::int64_t points, std::int64_t seed,
                               const Config &config = Config()) const {
        return detail::get_matrix(points, count(Group::parameters), exoflow_flow_sample, raw(),
                                  config.live(), condition.data(), condition.size(), seed);
    }

    std::vector<double> ln_density(Values condition, Values theta,
                                   const Config &config = Config()) const {
        return detail::get_matrix(theta.size() / count(Group::parameters), 1,
                                  exoflow_flow_ln_density, raw(), config.live(), condition.data(),
                                  condition.size(), theta.data(), theta.size());
    }

    Transformed forward(Values condition, Values theta, const Config &config = Config()) const {
        return transform(exoflow_flow_forward, condition, theta, config);
    }

    Transformed inverse(Values condition, Values z, const Config &config = Config()) const {
        return transform(exoflow_flow_inverse, condition, z, config);
    }

private:
    template <class Function, class... Arguments>
    static Flow trained(const Progress &progress, Function function, Arguments... arguments) {
        detail::Reporter reporter{progress, nullptr};
        exoflow_flow *made = nullptr;
        const exoflow_status status =
            function(arguments..., detail::Reporter::call, &reporter, &made);
        Flow flow(made);
        if (reporter.failure) {
            std::rethrow_exception(reporter.failure);
        }
        detail::check(status);
        return flow;
    }

    template <class Function>
    Transformed transform(Function function, Values condition, Values input,
                          const Config &config) const {
        auto points = detail::matrix(input.size(), 1);
        auto ln_det = detail::get_matrix(input.size() / count(Group::parameters), 1, function,
                                         raw(), config.live(), condition.data(), condition.size(),
                                         input.data(), input.size(), points.data(), input.size());
        return {std::move(points), std::move(ln_det)};
    }
};

}  // namespace exoflow

#endif  // EXOFLOW_HPP
