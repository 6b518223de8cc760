/* Links exoflow beside neighbour.rs. Each must still catch its own panics. */
#include <exoflow.h>

int32_t neighbour_catches_a_panic(void);

int main(void) {
    return !(neighbour_catches_a_panic() && exoflow_test_panic() == EXOFLOW_INTERNAL_ERROR &&
             neighbour_catches_a_panic());
}
