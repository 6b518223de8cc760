//! Gauss-Legendre rules.

use nalgebra::DMatrix;

/// The points and weights on [0, 1], from the eigenvectors of the Jacobi matrix (Golub and
/// Welsch 1969).
pub(crate) fn gauss_legendre(count: usize) -> Vec<(f64, f64)> {
    let jacobi = DMatrix::from_fn(count, count, |row, column| {
        let degree = row.max(column) as f64;
        let is_beside_diagonal = row.abs_diff(column) == 1;
        if is_beside_diagonal { degree / (4.0 * degree * degree - 1.0).sqrt() } else { 0.0 }
    });
    let eigen = jacobi.symmetric_eigen();
    let node =
        |at: usize| (eigen.eigenvalues[at].midpoint(1.0), eigen.eigenvectors[(0, at)].powi(2));
    (0..count).map(node).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_exact_to_its_degree() {
        for count in [1, 4, 7, 32] {
            let rule = gauss_legendre(count);
            for power in 0..2 * count as i32 {
                let integral: f64 = rule.iter().map(|(x, weight)| weight * x.powi(power)).sum();
                assert!((integral - 1.0 / f64::from(power + 1)).abs() < 1e-13, "{count} {power}");
            }
        }
    }
}
