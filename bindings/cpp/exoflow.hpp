// exoflow for C++17: move-only classes over the C API, which exoflow.h documents.
//
// Arrays are flat, with each point contiguous. Any contiguous range of doubles goes in, and a
// std::vector comes out. Every failure throws exoflow::Error. An exception in a callback never
// crosses the library: it ends the call, which then throws it again.
#ifndef EXOFLOW_HPP
#define EXOFLOW_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <memory>
#include <mutex>
#include <ostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "exoflow.h"

namespace exoflow {

// --- Arguments and results -----------------------------------------------------------------------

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

/// A range for each parameter, as Prior::uniform takes them.
struct Box {
    std::vector<double> lower, upper;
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

/// The natural log of a ratio of evidences, and the first verdict that doubts either of them.
struct BayesFactor {
    double ln_factor, error;
    Verdict verdict;
};

/// levels[side][side] is the weight at all denser points. Its first index runs evenly over `x`,
/// from end to end, and its second over `y`.
struct RegionMap {
    Range x, y;
    std::vector<double> levels;
};

/// The number of Markov chains, and the steps of each after its burn-in.
struct Chains {
    std::int64_t count, steps;
};

/// The autocorrelation time in steps, and the split R-hat, which is near 1 if the chains mixed.
struct Mixing {
    double time, r_hat;
};

/// The shares of the draws that fell outside the training range or the prior.
struct Leakage {
    double observables, parameters;
};

struct Shape {
    std::int64_t rows, columns;
};

/// What a call of the model must give besides y and the derived values.
enum class Kind : std::int32_t {
    values = EXOFLOW_VALUES,
    gradients = EXOFLOW_GRADIENTS,
    jacobians = EXOFLOW_JACOBIANS,
};

/// What the batch in flight wants, and how many of its points have yet to be handed out.
struct Batch {
    Kind kind;
    std::int64_t waiting;
};

/// theta[n][parameters] to evaluate. It is false once the run has finished or spent its budget.
struct Points {
    Kind kind;
    std::vector<std::int64_t> ids;
    std::vector<double> theta;

    explicit operator bool() const noexcept { return !ids.empty(); }
};

/// A retrieval after its last whole batch.
struct Standing {
    std::string stage;
    std::int64_t calls;
    double ess, chi_squared;
};

/// A simulation or a training. The losses are those of the last finished `epoch`, or else 0.
struct TrainingStanding {
    std::string stage;
    double share_done;
    std::int64_t epoch;
    double training_loss, validation_loss;
};

/// One of the `count` equal parts of a training set, counted from 0.
struct Shard {
    std::int64_t index = 0, count = 1;
};

/// A point that `times` earlier processes took and never answered.
struct Interruption {
    std::int64_t id, times;
    std::vector<double> theta;
};

/// Each parameter's relative error. `fault` names the worst, and is empty if all are within 2 %.
struct DerivativeCheck {
    std::vector<double> errors;
    std::string fault;
};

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

// --- Callbacks -----------------------------------------------------------------------------------

/// An array that the library lends for the length of a callback.
template <class Element>
class Span {
public:
    Span(Element *data, std::int64_t size) : data_(data), size_(static_cast<std::size_t>(size)) {}

    Element *data() const noexcept { return data_; }
    std::size_t size() const noexcept { return size_; }
    Element *begin() const noexcept { return data_; }
    Element *end() const noexcept { return data_ + size_; }
    Element &operator[](std::size_t index) const noexcept { return data_[index]; }

private:
    Element *data_;
    std::size_t size_;
};

/// One point, with room for its answer. `slopes` is empty for Kind::values.
struct Call {
    Kind kind;
    Span<const double> theta;
    Span<double> y, derived, slopes;
};

enum class Reply : std::int32_t {
    fine = EXOFLOW_FINE,
    reject = EXOFLOW_REJECT,
    stop = EXOFLOW_STOP,
};

/// A host's own model.
using HostModel = std::function<Reply(const Call &)>;

/// A function from theta to ln L, as the model of a Retrieval::of_likelihood.
inline HostModel likelihood(std::function<double(Span<const double> theta)> ln_l) {
    return [of_theta = std::move(ln_l)](const Call &call) {
        call.y[0] = of_theta(call.theta);
        return Reply::fine;
    };
}

/// A host's model for a training set, with the room that it needs. Derived values are dropped.
struct Simulator {
    HostModel model;
    std::int64_t observables, derived = 0;
};

/// Maps a point of the unit cube to the parameters.
using Transform = std::function<void(Span<const double> cube, Span<double> theta)>;

/// Called before each batch of a retrieval and at its end; false stops it with EXOFLOW_STOPPED.
using Watcher = std::function<bool(const Standing &)>;

/// Called after each epoch; false ends the training, with the best weights so far.
using Progress =
    std::function<bool(std::int64_t epoch, double training_loss, double validation_loss)>;

/// Called early in each stage, after each epoch, and about once a second. False ends the call with
/// the best weights so far, or with EXOFLOW_STOPPED if there are none.
using TrainingWatcher = std::function<bool(const TrainingStanding &)>;

// --- What all classes share ----------------------------------------------------------------------

namespace detail {

/// What a prior's transform threw. It runs on the thread of whichever call needs it.
inline thread_local std::exception_ptr transform_failure;

inline std::string last_error() {
    const std::int64_t len = exoflow_last_error(nullptr, 0);
    std::string message(static_cast<std::size_t>(len), '\0');
    exoflow_last_error(message.data(), len + 1);
    return message;
}

inline void check(exoflow_status status) {
    const std::exception_ptr failure = std::exchange(transform_failure, nullptr);
    if (status == EXOFLOW_OK) {
        return;
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
    throw Error(status, last_error());
}

/// Calls a function whose last argument is its one output.
template <class Output, class Function, class... Arguments>
Output get(Function function, Arguments... arguments) {
    Output output{};
    check(function(arguments..., &output));
    return output;
}

/// Calls a function whose last argument is a new handle, for an object to take over.
template <class Object, class Function, class... Arguments>
Object make(Function function, Arguments... arguments) {
    return Object(get<decltype(std::declval<Object>().raw())>(function, arguments...));
}

/// Calls a function whose last arguments are two numbers.
template <class Pair, class Number = double, class Function, class... Arguments>
Pair get_pair(Function function, Arguments... arguments) {
    Number first = 0, second = 0;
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

/// Calls a function that gives a text for each index.
template <class Function, class... Arguments>
std::vector<std::string> get_texts(std::int64_t count, Function function, Arguments... arguments) {
    std::vector<std::string> texts;
    for (std::int64_t index = 0; index < count; ++index) {
        texts.push_back(get_text(function, arguments..., index));
    }
    return texts;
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

inline void check_same_size(const char *name, const Values &values, const Values &first) {
    check(exoflow_check_extent(name, values.size(), first.size()));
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
        return get_texts(count(group), label_of, this->raw(), static_cast<std::int32_t>(group));
    }
};

/// Keeps the first exception of a call's callbacks, on any thread, from unwinding through C.
class Barrier {
public:
    template <class Callback>
    std::int32_t shield(Callback callback) noexcept {
        try {
            return static_cast<std::int32_t>(callback());
        } catch (...) {
            const std::lock_guard<std::mutex> lock(mutex_);
            failure_ = failure_ ? failure_ : std::current_exception();
            return EXOFLOW_STOP;
        }
    }

    void finish(exoflow_status status) const {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        check(status);
    }

private:
    std::mutex mutex_;
    std::exception_ptr failure_;
};

/// The user data of a training that reports only its epochs.
struct Trainer : Barrier {
    explicit Trainer(const Progress &callback) : progress(callback) {}

    static std::int32_t watch(void *data, std::int64_t epoch, double training, double validation) {
        auto &self = *static_cast<Trainer *>(data);
        return self.shield(
            [&] { return self.progress && !self.progress(epoch, training, validation); });
    }

    const Progress &progress;
};

/// The lengths of a Call's arrays, as a callback cannot ask for them.
struct Sizes {
    std::int64_t parameters = 0, observables = 0, derived = 0;
    std::int64_t slopes[EXOFLOW_JACOBIANS + 1] = {};
};

inline Sizes sizes_of(const exoflow_retrieval *retrieval) {
    Sizes sizes{get<std::int64_t>(exoflow_retrieval_count, retrieval, EXOFLOW_PARAMETERS),
                get<std::int64_t>(exoflow_retrieval_count, retrieval, EXOFLOW_OBSERVABLES),
                get<std::int64_t>(exoflow_retrieval_count, retrieval, EXOFLOW_DERIVED)};
    for (const std::int32_t kind : {EXOFLOW_GRADIENTS, EXOFLOW_JACOBIANS}) {
        sizes.slopes[kind] = get<std::int64_t>(exoflow_retrieval_slopes_len, retrieval, kind);
    }
    return sizes;
}

/// The user data of a call with a watcher, and perhaps with a host's model.
template <class State>
struct Host : Barrier {
    explicit Host(const std::function<bool(const State &)> &its_watcher,
                  const HostModel *its_model = nullptr, const Sizes &its_sizes = {})
        : watcher(its_watcher), model(its_model), sizes(its_sizes) {}

    static std::int32_t evaluate(void *data, std::int32_t kind, const double *theta, double *y,
                                 double *derived, double *slopes) {
        auto &self = *static_cast<Host *>(data);
        const Call call{static_cast<Kind>(kind),
                        {theta, self.sizes.parameters},
                        {y, self.sizes.observables},
                        {derived, self.sizes.derived},
                        {slopes, self.sizes.slopes[kind]}};
        return self.shield([&] { return (*self.model)(call); });
    }

    /// It takes the State's members in their order.
    template <class... Members>
    static std::int32_t watch(void *data, Members... members) {
        auto &self = *static_cast<Host *>(data);
        return self.shield([&] { return self.watcher && !self.watcher({members...}); });
    }

    const std::function<bool(const State &)> &watcher;
    const HostModel *model;
    Sizes sizes;
};

using RetrievalHost = Host<Standing>;
using TrainingHost = Host<TrainingStanding>;

inline std::int32_t map_cube(void *transform, const double *cube, std::int64_t dim, double *theta) {
    try {
        (*static_cast<Transform *>(transform))({cube, dim}, {theta, dim});
        return 0;
    } catch (...) {
        transform_failure = std::current_exception();
        return 1;
    }
}

/// The transforms that a prior calls, kept alive by all that is made from it.
using Transforms = std::vector<std::shared_ptr<Transform>>;

}  // namespace detail

// --- The problem: Config, Model, Prior and Observation -------------------------------------------

/// The EXOFLOW_VERSION_NUMBER of the library that is running.
inline std::int32_t version() noexcept { return exoflow_version(); }

/// Options, as TOML.
class Config : public detail::Handle<exoflow_config, exoflow_config_free> {
public:
    using Handle::Handle;

    explicit Config(const std::string &toml = "")
        : Handle(detail::get<exoflow_config *>(exoflow_config_new, toml.c_str())) {}

    static Config load(const std::string &path) {
        return detail::make<Config>(exoflow_config_load, path.c_str());
    }

    Config copy() const { return detail::make<Config>(exoflow_config_copy, raw()); }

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

    Model copy() const { return detail::make<Model>(exoflow_model_copy, raw()); }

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

    /// Writes a shard of the config's `training.simulations` points of the prior.
    void simulate(const std::string &path, Shard shard, const Config &config = Config(),
                  const TrainingWatcher &watcher = {}) const {
        detail::TrainingHost host(watcher);
        host.finish(exoflow_model_simulate(raw(), config.live(), shard.index, shard.count,
                                           path.c_str(), host.watch, &host));
    }

private:
    /// With no free parameter, an empty theta is one point.
    std::int64_t count_points(Values theta) const {
        const std::int64_t parameters = count(Group::parameters);
        return parameters == 0 ? 1 : theta.size() / parameters;
    }
};

/// What is known of the parameters beforehand. Each array has an element for each of them.
class Prior : public detail::Handle<exoflow_prior, exoflow_prior_free> {
public:
    using Handle::Handle;

    static Prior uniform(Values lower, Values upper) {
        detail::check_same_size("upper", upper, lower);
        return detail::make<Prior>(exoflow_prior_uniform, lower.data(), upper.data(), lower.size());
    }

    /// Flat in the logarithm. The bounds and the model have the parameter itself.
    static Prior log_uniform(Values lower, Values upper) {
        detail::check_same_size("upper", upper, lower);
        return detail::make<Prior>(exoflow_prior_log_uniform, lower.data(), upper.data(),
                                   lower.size());
    }

    static Prior gaussian(Values mean, Values sd) {
        detail::check_same_size("sd", sd, mean);
        return detail::make<Prior>(exoflow_prior_gaussian, mean.data(), sd.data(), mean.size());
    }

    /// A bound may be infinite.
    static Prior truncated_gaussian(Values mean, Values sd, Values lower, Values upper) {
        detail::check_same_size("sd", sd, mean);
        detail::check_same_size("lower", lower, mean);
        detail::check_same_size("upper", upper, mean);
        return detail::make<Prior>(exoflow_prior_truncated_gaussian, mean.data(), sd.data(),
                                   lower.data(), upper.data(), mean.size());
    }

    static Prior correlated_gaussian(Values mean, Values covariance) {
        return detail::make<Prior>(exoflow_prior_correlated_gaussian, mean.data(), mean.size(),
                                   covariance.data(), covariance.size());
    }

    static Prior of_model(const Model &model) {
        return detail::make<Prior>(exoflow_prior_of_model, model.raw());
    }

    /// The transform lives as long as any prior or retrieval that is made from this one.
    static Prior from_transform(Transform transform, std::int64_t dim) {
        const auto kept = std::make_shared<Transform>(std::move(transform));
        Prior prior =
            detail::make<Prior>(exoflow_prior_from_transform, detail::map_cube, kept.get(), dim);
        prior.transforms_ = {kept};
        return prior;
    }

    /// These parameters, and then those of `next`.
    [[nodiscard]] Prior join(const Prior &next) const {
        Prior both = detail::make<Prior>(exoflow_prior_join, raw(), next.raw());
        both.transforms_ = transforms_;
        both.transforms_.insert(both.transforms_.end(), next.transforms_.begin(),
                                next.transforms_.end());
        return both;
    }

    Prior copy() const {
        Prior prior = detail::make<Prior>(exoflow_prior_copy, raw());
        prior.transforms_ = transforms_;
        return prior;
    }

    std::int64_t count() const { return detail::get<std::int64_t>(exoflow_prior_count, raw()); }

    /// They are infinite where there is none, and for a transform.
    std::vector<Range> bounds() const {
        return detail::get_rows<Range>(count(), exoflow_prior_bounds, raw());
    }

    std::vector<double> sample(std::int64_t points, std::int64_t seed) const {
        return detail::get_matrix(points, count(), exoflow_prior_sample, raw(), seed);
    }

    /// As Model::simulate, for a host's model. It is called on this thread, one point at a time.
    void simulate(const Simulator &simulator, const std::string &path, Shard shard,
                  const Config &config = Config(), const TrainingWatcher &watcher = {}) const {
        const auto &[model, observables, derived] = simulator;
        detail::TrainingHost host(watcher, &model, {count(), observables, derived});
        host.finish(exoflow_prior_simulate(raw(), host.evaluate, observables, derived,
                                           config.live(), shard.index, shard.count, path.c_str(),
                                           host.watch, &host));
    }

private:
    friend class Retrieval;

    detail::Transforms transforms_;
};

/// Measured values with Gaussian errors. An infinite error means "not observed".
class Observation : public detail::Handle<exoflow_observation, exoflow_observation_free> {
public:
    using Handle::Handle;

    Observation(Values y, Values sigma) : Handle(independent(y, sigma)) {}

    static Observation asymmetric(Values y, Values sigma_minus, Values sigma_plus) {
        detail::check_same_size("sigma_minus", sigma_minus, y);
        detail::check_same_size("sigma_plus", sigma_plus, y);
        return detail::make<Observation>(exoflow_observation_asymmetric, y.data(),
                                         sigma_minus.data(), sigma_plus.data(), y.size());
    }

    static Observation correlated(Values y, Values covariance) {
        return detail::make<Observation>(exoflow_observation_correlated, y.data(), y.size(),
                                         covariance.data(), covariance.size());
    }

    /// The depths in the config's `[[spectrum]]` files, in the order of its model's bins.
    static Observation load(const Config &config) {
        return detail::make<Observation>(exoflow_observation_load, config.raw());
    }

    /// The same, with a fitted factor on every error bar, log-uniform between these bounds.
    [[nodiscard]] Observation with_inflation(double lower, double upper) const {
        return detail::make<Observation>(exoflow_observation_with_inflation, raw(), lower, upper);
    }

    Observation copy() const { return detail::make<Observation>(exoflow_observation_copy, raw()); }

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

    /// d ln L / d y of each prediction: the cotangent that gives the gradient of ln L.
    std::vector<double> ln_likelihood_gradient(Values y) const {
        return detail::get_matrix(y.size(), 1, exoflow_observation_ln_likelihood_gradient, raw(),
                                  y.data(), y.size());
    }

private:
    static exoflow_observation *independent(Values y, Values sigma) {
        detail::check_same_size("sigma", sigma, y);
        return detail::get<exoflow_observation *>(exoflow_observation_new, y.data(), sigma.data(),
                                                  y.size());
    }
};

// --- The answer: Posterior, from a Flow or a Retrieval -------------------------------------------

/// Weighted draws, with the evidence and a verdict. `<<` prints its report.
class Posterior
    : public detail::Labelled<exoflow_posterior, exoflow_posterior_free, exoflow_posterior_count,
                              exoflow_posterior_name, exoflow_posterior_unit> {
public:
    using Labelled::Labelled;

    static Posterior load(const std::string &path) {
        return detail::make<Posterior>(exoflow_posterior_load, path.c_str());
    }

    void save(const std::string &path) const {
        detail::check(exoflow_posterior_save(raw(), path.c_str()));
    }

    Posterior copy() const { return detail::make<Posterior>(exoflow_posterior_copy, raw()); }

    std::int64_t draws() const {
        return detail::get_pair<Shape, std::int64_t>(exoflow_posterior_shape, raw()).rows;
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

    /// Each draw's ln(L x prior density).
    std::vector<double> ln_posteriors() const {
        return detail::get_matrix(draws(), 1, exoflow_posterior_ln_posteriors, raw());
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

    /// This posterior's model against that of `other`.
    BayesFactor bayes_factor(const Posterior &other) const {
        double ln_factor = 0, error = 0;
        const auto doubt = detail::get<std::int32_t>(exoflow_posterior_bayes_factor, raw(),
                                                     other.raw(), &ln_factor, &error);
        return {ln_factor, error, static_cast<Verdict>(doubt)};
    }

    /// The same in words, on Jeffreys' scale.
    std::string comparison(const Posterior &other, double prior_odds = 1) const {
        return detail::get_text(exoflow_posterior_comparison, raw(), other.raw(), prior_odds);
    }

    // Files for other tools, and what it was made with.

    /// Every draw, after a column of weights.
    void write_csv(const std::string &path) const {
        detail::check(exoflow_posterior_write_csv(raw(), path.c_str()));
    }

    /// The equally weighted draws of resample(), as CSV.
    void write_draws(const std::string &path, std::int64_t points, std::int64_t seed) const {
        detail::check(exoflow_posterior_write_draws(raw(), path.c_str(), points, seed));
    }

    /// The files that GetDist reads, whose names start with `root`.
    void write_getdist(const std::string &root) const {
        detail::check(exoflow_posterior_write_getdist(raw(), root.c_str()));
    }

    /// The files that MultiNest's readers parse, as the config's [multinest] says.
    void write_multinest(const std::string &root, const Config &config = Config()) const {
        detail::check(exoflow_posterior_write_multinest(raw(), root.c_str(), config.raw()));
    }

    /// The means, quantiles, diagnostics, version, seed and config, as JSON.
    void write_summary(const std::string &path) const {
        detail::check(exoflow_posterior_write_summary(raw(), path.c_str()));
    }

    /// The release that made this result, such as "0.2.0".
    std::string library_version() const {
        return detail::get_text(exoflow_posterior_library_version, raw());
    }

    std::int64_t seed() const { return detail::get<std::int64_t>(exoflow_posterior_seed, raw()); }

    /// The config that made this result, as text for Config.
    std::string config() const { return detail::get_text(exoflow_posterior_config, raw()); }

    // Yardsticks.

    /// The MAP estimate.
    double mode(const std::string &name) const {
        return detail::get<double>(exoflow_posterior_mode, raw(), column(name));
    }

    double width_68(const std::string &name) const {
        return detail::get<double>(exoflow_posterior_width_68, raw(), column(name));
    }

    /// The share of the weight below `truth`, for calibration_error().
    double rank(const std::string &name, double truth) const {
        return detail::get<double>(exoflow_posterior_rank, raw(), column(name), truth);
    }

    /// The distance from the same quantity in `other`: 0 if they agree, and 1 if they are disjoint.
    double hellinger(const std::string &name, const Posterior &other) const {
        return hellinger(name, other, name);
    }

    double hellinger(const std::string &name, const Posterior &other,
                     const std::string &other_name) const {
        const std::int64_t own = column(name);
        return detail::get<double>(exoflow_posterior_hellinger, raw(), own, other.raw(),
                                   other.column(other_name));
    }

    /// The distance from another sampler's equally weighted draws.
    double hellinger(const std::string &name, Values other_draws) const {
        return detail::get<double>(exoflow_posterior_hellinger_to_draws, raw(), column(name),
                                   other_draws.data(), other_draws.size());
    }

    /// The intervals that hold the share `level` of the weight at the highest density.
    std::vector<Range> highest_density(const std::string &name, double level) const {
        std::int64_t found = 0;
        const auto find = [&](double *intervals, std::int64_t len) {
            return exoflow_posterior_highest_density(raw(), column(name), level, intervals, len,
                                                     &found);
        };
        detail::check(find(nullptr, 0));
        return detail::get_rows<Range>(found, find);
    }

    /// For a contour plot: the 68 % region is where the levels are below 0.68.
    RegionMap region_map(const std::string &x, const std::string &y, std::int64_t side) const {
        double ends[4] = {};
        const std::int64_t x_column = column(x);
        auto levels = detail::get_matrix(side, side, exoflow_posterior_region_map, raw(), x_column,
                                         column(y), side, ends, 4);
        return {{ends[0], ends[1]}, {ends[2], ends[3]}, std::move(levels)};
    }

    /// Only from Metropolis.
    Chains chains() const {
        return detail::get_pair<Chains, std::int64_t>(exoflow_posterior_chains, raw());
    }

    /// Only from Metropolis.
    Mixing mixing(const std::string &name) const {
        return detail::get_pair<Mixing>(exoflow_posterior_mixing, raw(), column(name));
    }

    /// At 0 to `lags` - 1 steps. Only from Metropolis.
    std::vector<double> autocorrelation(const std::string &name, std::int64_t lags) const {
        return detail::get_matrix(lags, 1, exoflow_posterior_autocorrelation, raw(), column(name));
    }

    /// Only from a flow that was trained on exact observables.
    Leakage leakage() const { return detail::get_pair<Leakage>(exoflow_posterior_leakage, raw()); }

    friend std::ostream &operator<<(std::ostream &out, const Posterior &posterior) {
        return out << posterior.report();
    }
};

/// How a flow fares on held-out rows. exoflow.h lists the figures. `<<` prints its report.
class Calibration : public detail::Handle<exoflow_calibration, exoflow_calibration_free> {
public:
    using Handle::Handle;

    Calibration copy() const { return detail::make<Calibration>(exoflow_calibration_copy, raw()); }

    /// Those of the figures that it holds.
    std::vector<std::string> names() const {
        const auto count = detail::get<std::int64_t>(exoflow_calibration_count, raw());
        return detail::get_texts(count, exoflow_calibration_name, raw());
    }

    Shape shape(const std::string &figure) const {
        return detail::get_pair<Shape, std::int64_t>(exoflow_calibration_shape, raw(),
                                                     figure.c_str());
    }

    std::vector<double> values(const std::string &figure) const {
        const auto [rows, columns] = shape(figure);
        return detail::get_matrix(rows, columns, exoflow_calibration_values, raw(), figure.c_str());
    }

    std::string report() const { return detail::get_text(exoflow_calibration_report, raw()); }

    friend std::ostream &operator<<(std::ostream &out, const Calibration &calibration) {
        return out << calibration.report();
    }
};

/// The median calibration error of any engine, from Posterior::rank of simulations from the prior.
inline double calibration_error(Values ranks) {
    return detail::get<double>(exoflow_calibration_error, ranks.data(), ranks.size());
}

/// A trained network. `condition` holds one condition for all points, or one for each.
class Flow : public detail::Labelled<exoflow_flow, exoflow_flow_free, exoflow_flow_count,
                                     exoflow_flow_name, exoflow_flow_unit> {
public:
    using Labelled::Labelled;

    static Flow builtin(const std::string &name) {
        return detail::make<Flow>(exoflow_flow_builtin, name.c_str());
    }

    static Flow load(const std::string &path) {
        return detail::make<Flow>(exoflow_flow_load, path.c_str());
    }

    /// A flow that FrEIA or zuko trained. `[import]` states what the file does not.
    static Flow import_file(const std::string &path, const Config &config = Config()) {
        return detail::make<Flow>(exoflow_flow_import, path.c_str(), config.live());
    }

    static Flow from_bytes(const void *bytes, std::size_t size) {
        return detail::make<Flow>(exoflow_flow_from_bytes, bytes, static_cast<std::int64_t>(size));
    }

    /// Trains on `rows` points of theta, conditioned on the exact y.
    static Flow train(Values theta, Values y, std::int64_t rows, const Config &config = Config(),
                      const Progress &progress = {}) {
        return trained(detail::Trainer(progress), exoflow_flow_train, config.live(), theta.data(),
                       theta.size(), y.data(), y.size(), rows);
    }

    /// Trains on noisy simulations of a model, for posterior().
    static Flow train(const Model &model, const Config &config = Config(),
                      const Progress &progress = {}) {
        return trained(detail::Trainer(progress), exoflow_flow_train_on_model, model.raw(),
                       config.live());
    }

    /// Trains on what Prior::simulate would write, and keeps none of it.
    static Flow train_on_callback(const Prior &prior, const Simulator &simulator,
                                  const Config &config = Config(),
                                  const TrainingWatcher &watcher = {}) {
        const auto &[model, observables, derived] = simulator;
        detail::TrainingHost host(watcher, &model, {prior.count(), observables, derived});
        return trained(host, exoflow_flow_train_on_callback, prior.raw(), host.evaluate,
                       observables, derived, config.live());
    }

    /// Trains on the files of `training.tables`: shards, text, NumPy or HDF5.
    static Flow train_on_tables(const Config &config, const TrainingWatcher &watcher = {}) {
        return trained(detail::TrainingHost(watcher), exoflow_flow_train_on_tables, config.live());
    }

    Flow copy() const { return detail::make<Flow>(exoflow_flow_copy, raw()); }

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
        return detail::make<Posterior>(exoflow_flow_posterior, raw(), observation.raw(),
                                       live(model), config.live());
    }

    /// The network's own, unverified posterior.
    Posterior posterior(const Observation &observation, const Config &config = Config()) const {
        return detail::make<Posterior>(exoflow_flow_posterior, raw(), observation.raw(), nullptr,
                                       config.live());
    }

    std::vector<double> sample(Values condition, std::int64_t points, std::int64_t seed,
                               const Config &config = Config()) const {
        return detail::get_matrix(points, count(Group::parameters), exoflow_flow_sample, raw(),
                                  config.live(), condition.data(), condition.size(), seed);
    }

    /// A box around the draws, widened at each end by `margin` times its width.
    Box bounds(Values condition, double margin, const Config &config = Config()) const {
        auto lower = detail::matrix(1, count(Group::parameters));
        auto upper = detail::get_matrix(1, count(Group::parameters), exoflow_flow_bounds, raw(),
                                        config.live(), condition.data(), condition.size(), margin,
                                        lower.data());
        return {std::move(lower), std::move(upper)};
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

    // A flow for exact observables, and their density p(y).

    /// Fits p(y) to the `rows` points of a training table's y.
    static Flow train_predictive(Values y, std::int64_t rows, const Config &config = Config(),
                                 const Progress &progress = {}) {
        return trained(detail::Trainer(progress), exoflow_flow_train_predictive, config.live(),
                       y.data(), y.size(), rows);
    }

    /// Fits p(y) to simulations of a model.
    static Flow train_predictive(const Model &model, const Config &config = Config(),
                                 const Progress &progress = {}) {
        return trained(detail::Trainer(progress), exoflow_flow_train_predictive_on_model,
                       model.raw(), config.live());
    }

    /// Fits p(y) to the files of `training.tables`.
    static Flow train_predictive_on_tables(const Config &config,
                                           const TrainingWatcher &watcher = {}) {
        return trained(detail::TrainingHost(watcher), exoflow_flow_train_predictive_on_tables,
                       config.live());
    }

    /// The posterior under the p(y) of `predictive`, corrected with the model.
    Posterior posterior(const Flow &predictive, const Observation &observation, const Model &model,
                        const Config &config = Config()) const {
        return detail::make<Posterior>(exoflow_flow_posterior_with_predictive, raw(),
                                       predictive.raw(), observation.raw(), live(model),
                                       config.live());
    }

    /// The same from the two networks alone, and unverified.
    Posterior posterior(const Flow &predictive, const Observation &observation,
                        const Config &config = Config()) const {
        return detail::make<Posterior>(exoflow_flow_posterior_with_predictive, raw(),
                                       predictive.raw(), observation.raw(), nullptr, config.live());
    }

    // Calibration.

    /// Conditions for calibrate(): the exact y, with error bars and noise as in training.
    std::vector<double> measure(Values y, std::int64_t seed) const {
        const std::int64_t observables = count(Group::observables);
        return detail::get_matrix(observables == 0 ? 1 : y.size() / observables,
                                  count(Group::conditions), exoflow_flow_measure, raw(), y.data(),
                                  y.size(), seed);
    }

    /// Judges the flow on rows that it was not trained on, whose true parameters are `theta`.
    Calibration calibrate(Values condition, Values theta, const Config &config = Config()) const {
        return calibrated(nullptr, condition, theta, config);
    }

    /// The same with the recalculation error, at one call of the model for each draw.
    Calibration calibrate(Values condition, Values theta, const Model &model,
                          const Config &config = Config()) const {
        return calibrated(live(model), condition, theta, config);
    }

private:
    /// To the C API a null model means "do without", so a moved-from one is refused.
    static const exoflow_model *live(const Model &model) {
        model.count(Group::parameters);
        return model.raw();
    }

    Calibration calibrated(const exoflow_model *model, Values condition, Values theta,
                           const Config &config) const {
        return detail::make<Calibration>(exoflow_flow_calibrate, raw(), model, config.live(),
                                         condition.data(), condition.size(), theta.data(),
                                         theta.size());
    }

    template <class Listener, class Function, class... Arguments>
    static Flow trained(Listener &&listener, Function function, Arguments... arguments) {
        exoflow_flow *made = nullptr;
        const exoflow_status status = function(arguments..., listener.watch, &listener, &made);
        Flow flow(made);
        listener.finish(status);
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

/// A run that finds the posterior and the evidence of any model. It takes one call at a time.
class Retrieval : public detail::Handle<exoflow_retrieval, exoflow_retrieval_free> {
public:
    using Handle::Handle;

    Retrieval(const Prior &prior, const Observation &observation, const Config &config = Config())
        : Retrieval(prior, live(observation), config) {}

    /// For a host that tells ln L itself, as the one value of `y`.
    static Retrieval of_likelihood(const Prior &prior, const Config &config = Config()) {
        return {prior, nullptr, config};
    }

    // What a host declares before the start.

    void set_derived_count(std::int64_t values) {
        detail::check(exoflow_retrieval_set_derived_count(raw(), values));
    }

    void set_name(Group group, std::int64_t index, const std::string &name,
                  const std::string &unit = "") {
        detail::check(exoflow_retrieval_set_name(raw(), static_cast<std::int32_t>(group), index,
                                                 name.c_str(), unit.c_str()));
    }

    /// `slopes` is [observables][parameters], as Model::jacobian gives it.
    void offer_jacobians() { offer_jacobians(count(Group::parameters), 1); }

    /// For a column-major matrix, as Eigen's, the strides are 1 and its leading dimension.
    void offer_jacobians(std::int64_t observable_stride, std::int64_t parameter_stride) {
        detail::check(
            exoflow_retrieval_offer_jacobians(raw(), observable_stride, parameter_stride));
    }

    /// `slopes` is the gradient of ln L; see Observation::ln_likelihood_gradient.
    void offer_gradients() { detail::check(exoflow_retrieval_offer_gradients(raw())); }

    /// Compares what was offered with finite differences, at a point of the prior's unit cube.
    [[nodiscard]] DerivativeCheck check_derivatives(const HostModel &model,
                                                    Values cube = {}) const {
        const Watcher none;
        detail::RetrievalHost host(none, &model, detail::sizes_of(raw()));
        std::vector<double> errors(static_cast<std::size_t>(host.sizes.parameters),
                                   std::numeric_limits<double>::quiet_NaN());
        const exoflow_status status = exoflow_retrieval_check_derivatives(
            raw(), detail::RetrievalHost::evaluate, &host, cube.data(), cube.size(), errors.data(),
            host.sizes.parameters);
        const bool is_off = status == EXOFLOW_NUMERICAL_ERROR;
        host.finish(is_off ? EXOFLOW_OK : status);
        return {std::move(errors), is_off ? detail::last_error() : ""};
    }

    // Runs. After a stop or an exception, the same call goes on with nothing lost.

    void run(const Model &model, const Watcher &watcher = {}) {
        drive(exoflow_retrieval_run_with_progress, model.raw(), {}, watcher);
    }

    /// Calls the model on this thread, one point at a time.
    void run(const HostModel &model, const Watcher &watcher = {}) {
        drive(exoflow_retrieval_run_callback, detail::RetrievalHost::evaluate, model, watcher);
    }

    /// Calls the model from the config's `threads` at once.
    void run_reentrant(const HostModel &model, const Watcher &watcher = {}) {
        drive(exoflow_retrieval_run_reentrant, detail::RetrievalHost::evaluate, model, watcher);
    }

    /// Raises the target or the budget, for the next ask or run; 0 keeps one.
    void extend(std::int64_t target_ess, std::int64_t max_model_calls = 0) {
        detail::check(exoflow_retrieval_extend(raw(), target_ess, max_model_calls));
    }

    // Ask and tell.

    Batch batch() {
        std::int32_t kind = EXOFLOW_VALUES;
        const auto waiting = detail::get<std::int64_t>(exoflow_retrieval_batch, raw(), &kind);
        return {static_cast<Kind>(kind), waiting};
    }

    /// The rest of the batch, or `most` points of it. It throws EXOFLOW_PENDING if all are owed.
    Points ask(std::int64_t most = std::numeric_limits<std::int64_t>::max()) {
        const auto [kind, waiting] = batch();
        const std::int64_t room = std::min(most, std::max<std::int64_t>(waiting, 1));
        const std::int64_t parameters = count(Group::parameters);
        auto theta = detail::matrix(room, parameters);
        std::vector<std::int64_t> ids(static_cast<std::size_t>(room));
        const auto given = detail::get<std::int64_t>(
            exoflow_retrieval_ask_points, raw(), theta.data(), room * parameters, ids.data(), room);
        ids.resize(static_cast<std::size_t>(given));
        theta.resize(static_cast<std::size_t>(given * parameters));
        return {kind, std::move(ids), std::move(theta)};
    }

    /// Answers the oldest points owed. A NaN in `y` rejects its point.
    void tell(Values y) { detail::check(exoflow_retrieval_tell(raw(), y.data(), y.size())); }

    /// Answers the points `ids`, in any order.
    void tell(const std::vector<std::int64_t> &ids, Values y, Values derived = {},
              Values slopes = {}) {
        detail::check(exoflow_retrieval_tell_points(
            raw(), ids.data(), static_cast<std::int64_t>(ids.size()), y.data(), y.size(),
            derived.data(), derived.size(), slopes.data(), slopes.size()));
    }

    /// Takes back every point that is owed, to hand it out again.
    void recall() { detail::check(exoflow_retrieval_recall(raw())); }

    /// The points on which earlier processes ended, by the checkpoint.
    std::vector<Interruption> interruptions() {
        const auto total = detail::get<std::int64_t>(exoflow_retrieval_interruptions, raw());
        const std::int64_t parameters = count(Group::parameters);
        std::vector<Interruption> points;
        for (std::int64_t index = 0; index < total; ++index) {
            Interruption point{0, 0, detail::matrix(1, parameters)};
            detail::check(exoflow_retrieval_interruption(raw(), index, point.theta.data(),
                                                         parameters, &point.id, &point.times));
            points.push_back(std::move(point));
        }
        return points;
    }

    /// Rejects an unanswered point without a call of the model.
    void skip(std::int64_t id) { detail::check(exoflow_retrieval_skip(raw(), id)); }

    // What it reports.

    std::int64_t count(Group group) const {
        return detail::get<std::int64_t>(exoflow_retrieval_count, raw(),
                                         static_cast<std::int32_t>(group));
    }

    std::int64_t slopes_len(Kind kind) const {
        return detail::get<std::int64_t>(exoflow_retrieval_slopes_len, raw(),
                                         static_cast<std::int32_t>(kind));
    }

    std::int64_t calls(Kind kind) const {
        return detail::get<std::int64_t>(exoflow_retrieval_calls, raw(),
                                         static_cast<std::int32_t>(kind));
    }

    std::int64_t rejected() const {
        return detail::get<std::int64_t>(exoflow_retrieval_rejected, raw());
    }

    /// The share of the prior that the model does not reject, from the scalar method.
    Estimate accepted_share() const {
        return detail::get_pair<Estimate>(exoflow_retrieval_accepted_share, raw());
    }

    Standing progress() const {
        Standing now{detail::get_text(exoflow_retrieval_stage, raw()), 0, 0, 0};
        detail::check(exoflow_retrieval_progress(raw(), &now.calls, &now.ess, &now.chi_squared));
        return now;
    }

    /// The result so far.
    Posterior posterior() const {
        return detail::make<Posterior>(exoflow_retrieval_posterior, raw());
    }

    /// The flow that a variational retrieval has fitted. Its condition is `{}`.
    Flow flow() const { return detail::make<Flow>(exoflow_retrieval_flow, raw()); }

private:
    Retrieval(const Prior &prior, const exoflow_observation *observation, const Config &config)
        : Handle(detail::get<exoflow_retrieval *>(exoflow_retrieval_new, prior.raw(), observation,
                                                  config.live())),
          transforms_(prior.transforms_) {}

    /// To the C API a null observation means "the host tells ln L", so a moved-from one is refused.
    static const exoflow_observation *live(const Observation &observation) {
        observation.count();
        return observation.raw();
    }

    template <class Function, class Target>
    void drive(Function function, Target target, const HostModel &model, const Watcher &watcher) {
        detail::RetrievalHost host(watcher, &model, detail::sizes_of(raw()));
        const exoflow_progress_callback watch = host.watch;
        host.finish(function(raw(), target, watcher ? watch : nullptr, &host));
    }

    detail::Transforms transforms_;
};

}  // namespace exoflow

#endif  // EXOFLOW_HPP
