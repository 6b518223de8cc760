// Runs a program's instructions, forwards and backwards. kernels.rs explains the types, and puts
// the enums and constants before this text.
//
// A block has a tile of points, and each of its warps has one of them. No sum is atomic, so each
// has one order, and a run can be repeated to the bit.

constexpr unsigned WARP = 32, WHOLE_WARP = ~0u;
static_assert(THREADS == TILE * WARP && sizeof(float4) == TILE * sizeof(float), "");

struct Instruction {
    Operation operation;
    Finish finish;
    unsigned len, target, first, second, weights, inputs;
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

// Calls write(index, read(index)) for each index, with several reads in flight at once.
template <class Read, class Write>
void each(unsigned len, Read read, Write write) {
    constexpr unsigned AT_ONCE = 8;
    unsigned index = lane();
    for (; index + (AT_ONCE - 1) * WARP < len; index += AT_ONCE * WARP) {
        float results[AT_ONCE];
#pragma unroll
        for (unsigned ahead = 0; ahead < AT_ONCE; ++ahead) {
            results[ahead] = read(index + ahead * WARP);
        }
#pragma unroll
        for (unsigned ahead = 0; ahead < AT_ONCE; ++ahead) {
            write(index + ahead * WARP, results[ahead]);
        }
    }
#pragma unroll 1
    for (; index < len; index += WARP) {
        write(index, read(index));
    }
}

__noinline__ float smooth(Finish finish, float x) {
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

// A NaN stays one.
float activated(const Instruction &it, float x) {
    if (it.finish > Finish::LeakyRelu) {
        return smooth(it.finish, x);
    }
    return it.finish >= Finish::Relu && x < 0 ? it.factor * x : x;
}

float bias(const Instruction &it, const Pass &pass, unsigned output) {
    if (it.finish == Finish::Nothing) {
        return 0;
    }
    return __ldg(pass.weights + it.weights + it.inputs * it.len + output);
}

// For each point of the tile, calls write(place, output, sum) with the sum over the inputs of
// source[input] * matrix[input * input_step + output * output_step].
template <class Write>
void multiply(const float *source, unsigned inputs, const float *matrix, unsigned input_step,
              unsigned output_step, unsigned outputs, Write write) {
    __shared__ float4 staged[MAX_STAGED], partial_sums[THREADS];
    const auto own = [](float4 &all) -> float & { return (&all.x)[warp()]; };
    each(
        inputs, [&](unsigned i) { return source[i]; },
        [&](unsigned i, float value) { own(staged[i]) = value; });
    __syncthreads();

    const auto sums = [&](unsigned output, unsigned first, unsigned step) {
        const float *weight = matrix + first * input_step + output * output_step;
        float4 sum = {0, 0, 0, 0};
#pragma unroll 8
        for (unsigned input = first; input < inputs; input += step) {
            const float factor = __ldg(weight);
            const float4 x = staged[input];
            sum = {sum.x + factor * x.x, sum.y + factor * x.y, sum.z + factor * x.z,
                   sum.w + factor * x.w};
            weight += step * input_step;
        }
        return sum;
    };
    // With few outputs, several threads share each.
    const unsigned sharers = min(THREADS / outputs, inputs);
    if (sharers <= 1) {
        for (unsigned output = threadIdx.x; output < outputs; output += THREADS) {
            const float4 sum = sums(output, 0, 1);
            write(0, output, sum.x);
            write(1, output, sum.y);
            write(2, output, sum.z);
            write(3, output, sum.w);
        }
    } else {
        if (threadIdx.x < sharers * outputs) {
            partial_sums[threadIdx.x] = sums(threadIdx.x % outputs, threadIdx.x / outputs, sharers);
        }
        __syncthreads();
        for (unsigned output = lane(); output < outputs; output += WARP) {
            float sum = 0;
            for (unsigned sharer = 0; sharer < sharers; ++sharer) {
                sum += own(partial_sums[sharer * outputs + output]);
            }
            write(warp(), output, sum);
        }
    }
    __syncthreads();
}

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

void halve(const Instruction &it, float *values) {
    // The largest value gets the top binade that cannot overflow, unless it is next to nothing.
    constexpr int TOP_EXPONENT = 15, LEAST_EXPONENT = -100;
    const auto read = [&](unsigned i) { return values[it.first + i]; };
    float largest = 0;
    each(it.len, read, [&](unsigned, float value) { largest = fmaxf(largest, fabsf(value)); });
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2) {
        largest = fmaxf(largest, __shfl_xor_sync(WHOLE_WARP, largest, distance));
    }
    int exponent;
    frexpf(largest, &exponent);
    const float scale = ldexpf(1, TOP_EXPONENT - max(exponent, LEAST_EXPONENT));
    if (lane() == 0) {
        values[it.second] = 1 / scale;
    }

    unsigned short *halves = reinterpret_cast<unsigned short *>(values + it.target);
    each(it.len, read, [&](unsigned i, float value) {
        const unsigned short high = to_half(scale * value);
        halves[i] = to_half(scale * value - from_half(high));
        halves[it.len + i] = halves[2 * it.len + i] = high;
    });
}

void run(const Instruction it, const Pass &pass) {
    float *values = row(pass.values, pass), *target = values + it.target;
    const float *first = values + it.first, *second = values + it.second;
    const size_t point = own_point();
    const bool is_padding = point >= pass.points;
    const auto set = [&](auto value) {
#pragma unroll 1
        for (unsigned i = lane(); i < it.len; i += WARP)
            target[i] = value(i);
    };
    switch (it.operation) {
        case Operation::Load:
            return set([&](size_t i) {
                return is_padding ? 0 : pass.inputs[(it.first + i) * pass.points + point];
            });
        case Operation::Store:
            for (size_t i = lane(); i < it.len && !is_padding; i += WARP) {
                pass.outputs[(it.target + i) * pass.points + point] = first[i];
            }
            return;
        case Operation::Constant:
            return set([&](unsigned i) { return pass.weights[it.weights + i]; });
        case Operation::Scale:
            return set([&](unsigned i) { return it.factor * first[i]; });
        case Operation::Add:
            return set([&](unsigned i) { return first[i] + second[i]; });
        case Operation::Subtract:
            return set([&](unsigned i) { return first[i] - second[i]; });
        case Operation::Multiply:
            return set([&](unsigned i) { return first[i] * second[i]; });
        case Operation::Exp:
            return set([&](unsigned i) { return expf(first[i]); });
        case Operation::Atan:
            return set([&](unsigned i) { return it.factor * atanf(first[i]); });
        case Operation::Tanh:
            return set([&](unsigned i) { return it.factor * tanhf(first[i]); });
        case Operation::Product:
            return multiply(first, it.inputs, pass.weights + it.weights, it.len, 1, it.len,
                            [&](unsigned place, unsigned output, float sum) {
                                row(pass.values, pass, place)[it.target + output] =
                                    activated(it, sum + bias(it, pass, output));
                            });
        case Operation::Finish: {
            const float scale = it.second == NO_SLOT ? 1 : *second;
            return each(
                it.len, [&](unsigned i) { return scale * target[i] + bias(it, pass, i); },
                [&](unsigned i, float sum) { target[i] = activated(it, sum); });
        }
        case Operation::Halve:
            return halve(it, values);
    }
}

// Adds to the slopes of an instruction's operands. The loss is the points' mean of their outputs'
// sum. A layer's own slopes are left as those before its activation, which its weights need.
void run_back(const Instruction it, const Pass &pass) {
    const float *values = row(pass.values, pass), *target = values + it.target;
    const float *first = values + it.first, *second = values + it.second;
    float *slopes = row(pass.slopes, pass), *slope = slopes + it.target;
    const auto add = [&](unsigned operand, auto term) {
#pragma unroll 1
        for (unsigned i = lane(); i < it.len; i += WARP)
            slopes[operand + i] += term(i);
    };
    const auto unchanged = [&](unsigned i) { return slope[i]; };
    if (it.finish == Finish::Relu) {
        each(
            it.len, [&](unsigned i) { return (target[i] > 0) * slope[i]; },
            [&](unsigned i, float gated) { slope[i] = gated; });
    }
    switch (it.operation) {
        case Operation::Store:
            return add(it.first, [&](unsigned) { return 1.0f / pass.points; });
        case Operation::Scale:
            return add(it.first, [&](unsigned i) { return it.factor * slope[i]; });
        case Operation::Add:
            add(it.first, unchanged);
            __syncwarp();
            return add(it.second, unchanged);
        case Operation::Subtract:
            add(it.first, unchanged);
            __syncwarp();
            return add(it.second, [&](unsigned i) { return -slope[i]; });
        case Operation::Multiply:
            add(it.first, [&](unsigned i) { return slope[i] * second[i]; });
            __syncwarp();
            return add(it.second, [&](unsigned i) { return slope[i] * first[i]; });
        case Operation::Exp:
            return add(it.first, [&](unsigned i) { return slope[i] * target[i]; });
        case Operation::Atan:
            return add(it.first, [&](unsigned i) {
                return it.factor * slope[i] / (1 + first[i] * first[i]);
            });
        case Operation::Product:
            return multiply(slope, it.len, pass.weights + it.weights, 1, it.len, it.inputs,
                            [&](unsigned place, unsigned input, float sum) {
                                row(pass.slopes, pass, place)[it.first + input] += sum;
                            });
        default:
            // The others have no operand, or a program that holds them is refused for training.
            return;
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) forward(Pass pass) {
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
