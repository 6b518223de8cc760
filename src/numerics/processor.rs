//! The one place that chooses among AVX-512, AVX2, NEON and plain arithmetic.

use pulp::Arch;

/// The widest vectors that the processor has.
#[inline(always)]
pub(crate) fn widest() -> Arch {
    #[cfg(test)]
    if let Some(arch) = FORCED.get() {
        return arch;
    }
    Arch::new()
}

/// Whether the registers hold sixteen tiles. AVX2's hold four.
pub(crate) fn has_avx512() -> bool {
    #[cfg(target_arch = "x86_64")]
    return matches!(widest(), Arch::V4(_));
    #[cfg(not(target_arch = "x86_64"))]
    false
}

#[cfg(test)]
thread_local! {
    static FORCED: std::cell::Cell<Option<Arch>> = const { std::cell::Cell::new(None) };
}

/// What `work` gives on each path that this processor has, the plain one first.
#[cfg(test)]
pub(crate) fn on_each_path<T>(mut work: impl FnMut() -> T) -> Vec<T> {
    let mut paths = vec![Arch::Scalar];
    #[cfg(target_arch = "x86_64")]
    {
        paths.extend(pulp::x86::V3::try_new().map(Arch::V3));
        paths.extend(pulp::x86::V4::try_new().map(Arch::V4));
    }
    #[cfg(target_arch = "aarch64")]
    paths.extend(pulp::aarch64::Neon::try_new().map(Arch::Neon));
    let run = |arch| {
        FORCED.set(Some(arch));
        work()
    };
    let results = paths.into_iter().map(run).collect();
    FORCED.set(None);
    results
}
