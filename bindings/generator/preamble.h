/* exoflow: Bayesian exoplanet retrieval with normalising flows. MIT or Apache-2.0.
 * Generated from src/capi by `make generate`; do not edit.
 *
 * These rules hold for every function, and are not repeated below.
 *
 * Errors   A call that can fail returns an exoflow_status, and exoflow_last_error then gives the
 *          argument, its value and the remedy. A failed call leaves every handle usable, and its
 *          out_* arguments as they were. Nothing exits, aborts, unwinds or prints, unless the
 *          process has no memory left even for a few kilobytes of bookkeeping.
 *
 * Handles  Each is made through an out_* argument, and freed once by its exoflow_TYPE_free, which
 *          accepts null. No handle refers to another, so they may be freed in any order. All but
 *          a config and a retrieval are immutable, and threads may share them.
 *
 * Arrays   The caller owns every array, and no call keeps one. A length counts elements, and an
 *          index starts at 0. A point is contiguous: C's theta[n][dim] is Fortran's and Julia's
 *          theta(dim, n). A pointer may be null only if its length is 0 or its comment says so.
 *
 * Text     Text is UTF-8. A function that gives text takes (buffer, buffer_len, out_len). It
 *          copies as much as fits, with a NUL after it, and sets *out_len to the full length
 *          without the NUL. out_len may be null; so may buffer, with a buffer_len of 0.
 *
 * Threads  None is started unless a config sets `threads`, and none outlives its call. A forked
 *          child may go on using the library and its handles. One seed gives one answer at any
 *          thread count. With `device = "cuda"`, NVIDIA's driver keeps threads of its own, and a
 *          child that is forked after the first use of the GPU has only the CPU.
 *
 * Floats   Floating-point traps are masked during a call. The caller's traps, flags and rounding
 *          mode are as they were when it returns.
 */
