// The step of flow/adam.rs, in three kernels. A row of blocks has one subnet.

struct Optimiser {
    unsigned start, end;
    int steps;
    float usual_norm;
    // A scale of zero passes the step over.
    float scale, rate, epsilon, sums_of_squares[NORM_PARTS];
};

struct Update {
    Optimiser *optimisers;
    float *__restrict__ weights;
    const float *__restrict__ gradients;
    float *__restrict__ means, *__restrict__ squares;
    float learning_rate, weight_decay;
};

extern "C" __global__ void sum_squares(Update update) {
    __shared__ float sums[THREADS];
    Optimiser &it = update.optimisers[blockIdx.y];
    const unsigned first = it.start + blockIdx.x * THREADS + threadIdx.x, end = it.end;
    float sum = 0;
#pragma unroll 8
    for (unsigned index = first; index < end; index += NORM_PARTS * THREADS) {
        sum += update.gradients[index] * update.gradients[index];
    }
    sums[threadIdx.x] = sum;
    for (unsigned distance = THREADS / 2; distance > 0; distance /= 2) {
        __syncthreads();
        if (threadIdx.x < distance) {
            sums[threadIdx.x] += sums[threadIdx.x + distance];
        }
    }
    if (threadIdx.x == 0) {
        it.sums_of_squares[blockIdx.x] = sums[0];
    }
}

extern "C" __global__ void clip(Update update) {
    if (threadIdx.x > 0) {
        return;
    }
    Optimiser &it = update.optimisers[blockIdx.y];
    float sum = 0;
    for (const float part : it.sums_of_squares) {
        sum += part;
    }
    const float norm = sqrtf(sum);
    it.scale = 0;
    if (!(isfinite(norm) && norm > 0)) {
        return;
    }

    const float usual = it.usual_norm > 0 ? it.usual_norm : norm;
    const float clipped = fminf(norm, MAX_NORM_RATIO * usual);
    it.usual_norm = NORM_DECAY * usual + (1 - NORM_DECAY) * clipped;
    it.scale = clipped / norm;

    constexpr int MAX_STEPS = ~0u >> 1;
    it.steps += it.steps < MAX_STEPS;
    const float square_correction = sqrtf(1 - powf(SQUARE_DECAY, it.steps));
    it.rate = update.learning_rate * square_correction / (1 - powf(MEAN_DECAY, it.steps));
    it.epsilon = EPSILON * square_correction;
}

extern "C" __global__ void move_weights(Update update) {
    const Optimiser &it = update.optimisers[blockIdx.y];
    const unsigned index = it.start + blockIdx.x * THREADS + threadIdx.x;
    if (index >= it.end || it.scale == 0) {
        return;
    }

    const float gradient = it.scale * update.gradients[index] + DENORMAL_GUARD;
    float mean = update.means[index], square = update.squares[index];
    float weight = update.weights[index];
    mean += (1 - MEAN_DECAY) * (gradient - mean);
    square += (1 - SQUARE_DECAY) * (gradient * gradient - square);
    weight -= update.learning_rate * update.weight_decay * weight +
              it.rate * mean / (sqrtf(square) + it.epsilon);
    update.means[index] = mean;
    update.squares[index] = square;
    update.weights[index] = weight;
}
