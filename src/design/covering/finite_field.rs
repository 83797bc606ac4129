//! Arithmetic in small finite fields.

/// A finite field of prime-power `order`, with elements numbered from zero.
pub(super) struct FiniteField {
    pub order: usize,
    prime: usize,
    /// The powers of a generator, stored twice so that a sum of two logarithms is a valid index.
    powers: Vec<usize>,
    logarithms: Vec<usize>,
}

impl FiniteField {
    /// Returns the smallest field with at least `min_order` elements.
    pub fn with_min_order(min_order: usize) -> Self {
        let mut order = min_order.max(2);
        loop {
            let prime = (2..order).find(|&divisor| order.is_multiple_of(divisor)).unwrap_or(order);
            if prime.pow(order.ilog(prime)) == order
                && let Some(field) =
                    (1..order).find_map(|reduction| Self::from_reduction(order, prime, reduction))
            {
                return field;
            }
            order += 1;
        }
    }

    /// Builds the field whose elements are polynomials encoded in base `prime`, where the lowest
    /// power of x that overflows `order` equals `reduction`. Returns `None` unless x generates all
    /// nonzero elements.
    fn from_reduction(order: usize, prime: usize, reduction: usize) -> Option<Self> {
        let mut field = Self { order, prime, powers: Vec::new(), logarithms: vec![0; order] };
        let mut power = 1;
        for logarithm in 0..order - 1 {
            if logarithm > 0 && power == 1 {
                return None;
            }
            field.powers.push(power);
            field.logarithms[power] = logarithm;
            power = field.add_multiple(power * prime % order, reduction, power * prime / order);
        }
        field.powers.extend_from_within(..);
        (power == 1).then_some(field)
    }

    /// Returns `a + factor * b`, where `factor` is an integer.
    fn add_multiple(&self, mut a: usize, mut b: usize, factor: usize) -> usize {
        let (mut sum, mut digit_weight) = (0, 1);
        while digit_weight < self.order {
            sum += (a + b * factor) % self.prime * digit_weight;
            (a, b, digit_weight) = (a / self.prime, b / self.prime, digit_weight * self.prime);
        }
        sum
    }

    /// Returns `a + b`. Avoids division in fields of characteristic 2 or of prime order.
    fn add_elements(&self, a: usize, b: usize) -> usize {
        match self.prime {
            2 => a ^ b,
            prime if prime == self.order => (a + b).checked_sub(prime).unwrap_or(a + b),
            _ => self.add_multiple(a, b, 1),
        }
    }

    pub fn multiply_elements(&self, a: usize, b: usize) -> usize {
        if a == 0 || b == 0 { 0 } else { self.powers[self.logarithms[a] + self.logarithms[b]] }
    }

    pub fn compute_dot_product(&self, a: &[usize], b: &[usize]) -> usize {
        a.iter()
            .zip(b)
            .fold(0, |sum, (&a, &b)| self.add_elements(sum, self.multiply_elements(a, b)))
    }

    /// Returns a vector orthogonal to the n - 1 `vectors` of length n, or zero if they are linearly
    /// dependent. Any vector that is not orthogonal to the result extends `vectors` to a basis.
    pub fn find_normal_vector(&self, vectors: &[&[usize]]) -> Vec<usize> {
        let length = vectors.len() + 1;
        let build_unit_vector = |i| (0..length).map(|j| usize::from(i == j)).collect();
        let mut basis: Vec<Vec<usize>> = (0..length).map(build_unit_vector).collect();
        for vector in vectors {
            let Some(pivot) =
                basis.iter().position(|candidate| self.compute_dot_product(candidate, vector) != 0)
            else {
                return vec![0; length];
            };
            let pivot = basis.swap_remove(pivot);
            let scale = self.compute_dot_product(&pivot, vector);
            for basis_vector in &mut basis {
                let projection = self.compute_dot_product(basis_vector, vector);
                for (element, &pivot_element) in basis_vector.iter_mut().zip(&pivot) {
                    let (scaled_element, subtrahend) = (
                        self.multiply_elements(*element, scale),
                        self.multiply_elements(pivot_element, projection),
                    );
                    *element = self.add_multiple(scaled_element, subtrahend, self.prime - 1);
                }
            }
        }
        basis.swap_remove(0)
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;

    #[test]
    fn products_distribute_over_sums_and_have_no_zero_divisors() {
        for (min_order, order) in
            [(1, 2), (3, 3), (4, 4), (6, 7), (8, 8), (9, 9), (14, 16), (26, 27)]
        {
            let field = FiniteField::with_min_order(min_order);
            assert_eq!(field.order, order);
            for (a, b, c) in iproduct!(0..order, 0..order, 0..order) {
                let sum = field.compute_dot_product(&[b, c], &[1, 1]);
                assert_eq!(
                    field.multiply_elements(a, sum),
                    field.compute_dot_product(&[a, a], &[b, c])
                );
                assert_eq!(field.multiply_elements(a, b) == 0, a == 0 || b == 0);
            }
        }
    }
}
