// A host in the style of BeAR: an object behind the context, a linked prior that leaves a cube
// coordinate unused, and a reader that counts the columns of the first line.
#include <multinest.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace {

constexpr int NDIMS = 3, NPAR = 4;
constexpr double LOG_ZERO = -1e90, SIGMA = 0.1;

void require(bool holds, const char *what) {
    if (!holds) {
        std::cerr << what << '\n';
        std::exit(1);
    }
}

struct Retrieval {
    int calls = 0, throw_at = 0;
    double ln_z = 0, error = 0;
    std::vector<double> constraints;

    // The half of the cube with x > 0.5 is rejected, so the prior's density is 2 in the other.
    static void loglike(double *cube, int &, int &, double &lnew, void *context) {
        Retrieval &self = *static_cast<Retrieval *>(context);
        if (++self.calls == self.throw_at) {
            throw std::runtime_error("out of device memory");
        }
        const double x = cube[0] / SIGMA, y = (cube[1] - 0.5) / SIGMA;
        cube[2] = cube[1];
        cube[3] = 1000 * cube[1];
        lnew = cube[0] > 0.5 ? LOG_ZERO : -0.5 * (x * x + y * y);
    }

    static void dumper(int &, int &, int &npar, double **, double **, double **param_constr,
                       double &, double &log_z, double &, double &log_z_error, void *context) {
        Retrieval &self = *static_cast<Retrieval *>(context);
        self.ln_z = log_z;
        self.error = log_z_error;
        self.constraints.assign(*param_constr, *param_constr + 4 * npar);
    }

    void run() {
        std::vector<int> wraps(NDIMS, 0);
        char root[1000] = "object/";
        nested::run(true, false, false, 400, 0.5, 0.8, NDIMS, NPAR, NDIMS, 100, 1000, -1e90, root,
                    5, wraps.data(), false, true, true, true, LOG_ZERO, 0, loglike, dumper, this);
    }
};

bool throws(Retrieval &retrieval) {
    try {
        retrieval.run();
    } catch (const std::runtime_error &) {
        return true;
    }
    return false;
}

}  // namespace

int main() {
    Retrieval retrieval;
    retrieval.throw_at = 100;
    require(throws(retrieval) && retrieval.calls == 100, "the exception did not end the run");
    retrieval.run();

    // Half a Gaussian lies in the cube, against its edge.
    const double ln_z = std::log(2 * std::acos(-1.0) * SIGMA * SIGMA);
    require(retrieval.error < 0.06, "the error of ln Z is too large");
    require(std::abs(retrieval.ln_z - ln_z) < 4 * retrieval.error, "ln Z is off");
    require(std::abs(retrieval.constraints[3] - 500) < 15, "the derived mean is off");
    require(std::abs(retrieval.constraints[NPAR + 3] - 100) < 10, "the derived sigma is off");

    std::string line;
    std::getline(std::ifstream("object/post_equal_weights.dat"), line);
    std::istringstream words(line);
    const std::vector<double> row{std::istream_iterator<double>(words), {}};
    require(row.size() == NPAR + 1 && row[3] == 1000 * row[2], "the first line is wrong");
}
