// Runs a program's instructions, forwards and backwards. kernels.rs explains the types, and puts
// the enums and constants before this text.
//
// A block has a tile of points, and each of its warps has one of them. No sum is atomic, so each
// has one order, and a run can be repeated to the bit.

constexpr unsigned WARP = 32, WHOLE_WARP = ~0u;
// The reads that a thread starts before it waits for one.
constexpr unsigned IN_FLIGHT = 16;
// Holds the registers down, so that so many blocks share a multiprocessor.
constexpr unsigned LEAST_BLOCKS = 8;
static_assert(THREADS == TILE * WARP && sizeof(float4) == TILE * sizeof(float), "");

struct Instruction {
    Operation operation;
    Finish finish;
    unsigned len, target, first, second, sums, weights, inputs;
    float factor;
};

struct Pass {
    const Instruction *instructions;
    const float *weights, *inputs;
    float *outputs, *values, *slopes, *gradients;
    unsigned start, end, points, slots;
};

unsigned lane() { return threadIdx.x % WARP; }
unsigned warp() { return threadIdx.x / WARP; }
unsigned own_point() { return blockIdx.x * TILE + warp(); }

// The slots of one of the block's points.
float *row(float *all, const Pass &pass, unsigned place = warp()) {
    return all + size_t(blockIdx.x * TILE + place) * pass.slots;
}

// The same from some slot on, which may be PASSED_ON.
float *slots_from(unsigned slot, const Pass &pass, unsigned place = warp()) {
    __shared__ float passed_on[TILE][MAX_STAGED];
    return slot == PASSED_ON ? passed_on[place] : row(pass.values, pass, place) + slot;
}

// The warp calls write(index, read(index)) for each index, with AT_ONCE reads in flight.
template <unsigned AT_ONCE = 1, class Read, class Write>
void each(unsigned len, Read read, Write write, unsigned index = lane()) {
#pragma unroll 1
    for (; index + (AT_ONCE - 1) * WARP < len; index += AT_ONCE * WARP) {
        decltype(read(0)) results[AT_ONCE];
        for (unsigned ahead = 0; ahead < AT_ONCE; ++ahead) {
            results[ahead] = read(index + ahead * WARP);
        }
        for (unsigned ahead = 0; ahead < AT_ONCE; ++ahead) {
            write(index + ahead * WARP, results[ahead]);
        }
    }
    if constexpr (AT_ONCE > 1) {
        each<(AT_ONCE + 3) / 4>(len, read, write, index);
    }
}

float bias(const Instruction &it, const Pass &pass, unsigned output) {
    const float *biases = pass.weights + it.weights + it.inputs * it.len;
    return it.finish == Finish::Nothing ? 0 : __ldg(biases + output);
}

// A NaN stays one.
float rectified(const Instruction &it, float x) { return x < 0 ? it.factor * x : x; }

float smooth(Finish finish, float x) {
    switch (finish) {
        case Finish::Elu:
            return x < 0 ? expm1f(x) : x;
        case Finish::Tanh:
            return tanhf(x);
        case Finish::Silu:
            return x / (1 + expf(-x));
        default:
            return x * normcdff(x);
    }
}

// A product for the whole tile, whose matrix is read once for all its points.
struct Product {
    const float *matrix;
    unsigned inputs, outputs, input_step, output_step;

    // Adds the terms of every so many inputs to COUNT outputs, which are THREADS apart.
    template <unsigned COUNT>
    void add_terms(const float4 *staged, unsigned output, unsigned first, unsigned step,
                   float (&sums)[COUNT][TILE]) const {
        unsigned offsets[COUNT];
        for (unsigned own = 0; own < COUNT; ++own) {
            offsets[own] = min(output + own * THREADS, outputs - 1) * output_step;
        }
#pragma unroll(IN_FLIGHT / COUNT)
        for (unsigned input = first; input < inputs; input += step) {
            const float4 x = staged[input];
            for (unsigned own = 0; own < COUNT; ++own) {
                const float weight = __ldg(matrix + (input * input_step + offsets[own]));
                for (unsigned place = 0; place < TILE; ++place) {
                    sums[own][place] += weight * (&x.x)[place];
                }
            }
        }
    }

    // Calls write(place, output, start(place, output) + sum) for each of the tile's points.
    template <class Start, class Write>
    void run(const float *source, Start start, Write write) const {
        __shared__ float4 staged[MAX_STAGED];
        each<IN_FLIGHT>(
            inputs, [&](unsigned i) { return source[i]; },
            [&](unsigned i, float value) { (&staged[i].x)[warp()] = value; });
        __syncthreads();
        if (outputs > THREADS) {
            run_many(staged, start, write);
        } else {
            run_few(staged, start, write);
        }
        __syncthreads();
    }

    // Each thread has several outputs.
    template <class Start, class Write>
    void run_many(const float4 *staged, Start start, Write write) const {
        constexpr unsigned COUNT = MAX_STAGED / THREADS;
        float sums[COUNT][TILE];
        const auto for_each_sum = [&](auto visit) {
            for (unsigned own = 0; own < COUNT; ++own) {
                const unsigned output = threadIdx.x + own * THREADS;
                for (unsigned place = 0; place < TILE; ++place) {
                    visit(place, output, sums[own][place]);
                }
            }
        };
        for_each_sum([&](unsigned place, unsigned output, float &sum) {
            sum = start(place, min(output, outputs - 1));
        });
        add_terms(staged, threadIdx.x, 0, 1, sums);
        for_each_sum([&](unsigned place, unsigned output, float sum) {
            if (output < outputs) {
                write(place, output, sum);
            }
        });
    }

    // Threads share each output.
    template <class Start, class Write>
    void run_few(const float4 *staged, Start start, Write write) const {
        __shared__ float partial_sums[TILE][THREADS];
        const unsigned sharers = min(THREADS / outputs, inputs);
        const unsigned sharer = threadIdx.x / outputs, output = threadIdx.x % outputs;
        if (sharer < sharers) {
            float sums[1][TILE];
            for (unsigned place = 0; place < TILE; ++place) {
                sums[0][place] = sharer == 0 ? start(place, output) : 0;
            }
            add_terms(staged, output, sharer, sharers, sums);
            for (unsigned place = 0; place < TILE; ++place) {
                partial_sums[place][threadIdx.x] = sums[0][place];
            }
        }
        __syncthreads();
        const auto total = [&](unsigned output) {
            float sum = 0;
            for (unsigned index = 0; index < sharers; ++index) {
                sum += partial_sums[warp()][index * outputs + output];
            }
            return sum;
        };
        each(outputs, total, [&](unsigned output, float sum) { write(warp(), output, sum); });
    }
};

unsigned short to_half(float x) {
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
    return half;
}

float from_half(unsigned short half) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(half));
    return x;
}

// The number of values is even.
void halve(const Instruction &it, const float *source, float *values) {
    // The largest value gets the top binade that cannot overflow, unless it is next to nothing.
    constexpr int TOP_EXPONENT = 15, LEAST_EXPONENT = -100;
    const unsigned pairs = it.len / 2;
    const auto read = [&](unsigned i) { return float2{source[2 * i], source[2 * i + 1]}; };
    float largest = 0;
    each<IN_FLIGHT / 2>(pairs, read, [&](unsigned, float2 pair) {
        largest = fmaxf(largest, fmaxf(fabsf(pair.x), fabsf(pair.y)));
    });
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2) {
        largest = fmaxf(largest, __shfl_xor_sync(WHOLE_WARP, largest, distance));
    }
    int exponent;
    frexpf(largest, &exponent);
    const float scale = ldexpf(1, TOP_EXPONENT - max(exponent, LEAST_EXPONENT));
    if (lane() == 0) {
        values[it.second] = 1 / scale;
    }

    ushort2 *halves = reinterpret_cast<ushort2 *>(values + it.target);
    each<IN_FLIGHT / 2>(pairs, read, [&](unsigned i, float2 pair) {
        const float x = scale * pair.x, y = scale * pair.y;
        const ushort2 high = {to_half(x), to_half(y)};
        halves[i] = {to_half(x - from_half(high.x)), to_half(y - from_half(high.y))};
        halves[pairs + i] = high;
        halves[2 * pairs + i] = high;
    });
}

bool is_elementwise(const Instruction &it) {
    return it.operation >= Operation::Scale && it.operation <= Operation::Tanh;
}

float elementwise(const Instruction &it, float first, float second) {
    switch (it.operation) {
        case Operation::Scale:
            return it.factor * first;
        case Operation::Add:
            return first + second;
        case Operation::Subtract:
            return first - second;
        case Operation::Multiply:
            return first * second;
        case Operation::Exp:
            return expf(first);
        case Operation::Atan:
            return it.factor * atanf(first);
        default:
            return it.factor * tanhf(first);
    }
}

// Its derivatives by both operands. A program with a tanh is refused for training.
float2 derivatives(const Instruction &it, float first, float second, float result) {
    switch (it.operation) {
        case Operation::Scale:
            return {it.factor, 0};
        case Operation::Add:
            return {1, 1};
        case Operation::Subtract:
            return {1, -1};
        case Operation::Multiply:
            return {second, first};
        case Operation::Exp:
            return {result, 0};
        default:
            return {it.factor / (1 + first * first), 0};
    }
}

void run_elementwise(const Instruction &it, float *values) {
    const unsigned second = it.second == NO_SLOT ? it.first : it.second;
    each(
        it.len,
        [&](unsigned i) { return elementwise(it, values[it.first + i], values[second + i]); },
        [&](unsigned i, float result) { values[it.target + i] = result; });
}

void run(const Instruction it, const Pass &pass) {
    float *values = row(pass.values, pass);
    if (is_elementwise(it)) {
        return run_elementwise(it, values);
    }
    const size_t point = own_point();
    const auto feature = [&](size_t index) { return index * pass.points + point; };
    const float *first = slots_from(it.first, pass);
    float *target = slots_from(it.target, pass);
    const auto set = [&](unsigned i, float value) { target[i] = value; };
    switch (it.operation) {
        case Operation::Load:
            return each<IN_FLIGHT / 4>(
                it.len,
                [&](unsigned i) {
                    return point < pass.points ? pass.inputs[feature(it.first + i)] : 0;
                },
                set);
        case Operation::Store:
            return each(
                point < pass.points ? it.len : 0, [&](unsigned i) { return first[i]; },
                [&](unsigned i, float value) { pass.outputs[feature(it.target + i)] = value; });
        case Operation::Constant:
            return each(it.len, [&](unsigned i) { return pass.weights[it.weights + i]; }, set);
        case Operation::Halve:
            return halve(it, first, values);
        case Operation::Product:
            Product{pass.weights + it.weights, it.inputs, it.len, it.len, 1}.run(
                first, [&](unsigned, unsigned output) { return bias(it, pass, output); },
                [&](unsigned place, unsigned output, float sum) {
                    slots_from(it.target, pass, place)[output] = rectified(it, sum);
                });
            break;
        default:  // Finish
            const float scale = it.second == NO_SLOT ? 1 : values[it.second];
            const float *sums = values + it.sums;
            each<IN_FLIGHT>(
                it.len,
                [&](unsigned i) { return rectified(it, scale * sums[i] + bias(it, pass, i)); },
                set);
    }
    if (it.finish > Finish::LeakyRelu) {
        each(it.len, [&](unsigned i) { return smooth(it.finish, target[i]); }, set);
    }
}

// Adds to the slopes of an instruction's operands. The loss is the points' mean of their outputs'
// sum. A layer's own slopes are left as those before its activation, which its weights need.
void run_back(const Instruction it, const Pass &pass) {
    const float *values = row(pass.values, pass), *target = values + it.target;
    float *slopes = row(pass.slopes, pass), *slope = slopes + it.target;
    if (it.finish == Finish::Relu) {
        each<IN_FLIGHT>(
            it.len, [&](unsigned i) { return (target[i] > 0) * slope[i]; },
            [&](unsigned i, float gated) { slope[i] = gated; });
    }
    if (it.operation == Operation::Product) {
        const auto sum_at = [&](unsigned place, unsigned input) -> float & {
            return row(pass.slopes, pass, place)[it.first + input];
        };
        Product{pass.weights + it.weights, it.len, it.inputs, 1, it.len}.run(
            slope, sum_at,
            [&](unsigned place, unsigned input, float sum) { sum_at(place, input) = sum; });
    } else if (it.operation == Operation::Store) {
        for (unsigned i = lane(); i < it.len; i += WARP) {
            slopes[it.first + i] += 1.0f / pass.points;
        }
    } else if (is_elementwise(it)) {
        // Two operands are either the same slots or apart.
        const unsigned second = it.second == NO_SLOT ? it.first : it.second;
#pragma unroll 1
        for (unsigned i = lane(); i < it.len; i += WARP) {
            const float own = slope[i], of_first = slopes[it.first + i],
                        of_second = slopes[second + i];
            const float2 by = derivatives(it, values[it.first + i], values[second + i], target[i]);
            slopes[second + i] = of_second + own * by.y;
            slopes[it.first + i] = of_first + own * (second == it.first ? by.x + by.y : by.x);
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS) forward(Pass pass) {
    for (unsigned index = pass.start; index < pass.end; ++index) {
        run(pass.instructions[index], pass);
        __syncwarp();
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) backward(Pass pass) {
    for (unsigned index = pass.end; index > pass.start; --index) {
        run_back(pass.instructions[index - 1], pass);
        __syncwarp();
    }
}

// A row of blocks has one of the subnets' layers, and a thread one weight or bias. The weights of a
// product that cuBLAS does are left to it.
extern "C" __global__ void __launch_bounds__(THREADS) sum_gradients(Pass pass) {
    const Instruction it = pass.instructions[blockIdx.y];
    const unsigned skipped = it.operation == Operation::Product ? 0 : it.inputs * it.len;
    const unsigned weight = skipped + blockIdx.x * THREADS + threadIdx.x;
    const unsigned input = weight / it.len, output = weight % it.len;
    if (input > it.inputs) {
        return;
    }

    const bool is_bias = input == it.inputs;
    const float *value = pass.values + it.first + (is_bias ? 0 : input);
    const float *slope = pass.slopes + it.target + output;
    float sum = 0;
#pragma unroll 32
    for (size_t point = 0; point < pass.points; ++point) {
        const float x = __ldg(value + point * pass.slots);
        sum += (is_bias ? 1 : x) * __ldg(slope + point * pass.slots);
    }
    pass.gradients[it.weights + weight] = sum;
}
