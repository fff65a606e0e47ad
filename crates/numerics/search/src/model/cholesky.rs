//! A Cholesky factor that grows by a row at a time, which is how pending points join the model.

/// The lower triangle L of a matrix L Lᵀ.
#[derive(Default)]
pub(super) struct Cholesky {
    rows: Vec<Vec<f64>>,
}

/// The dot product over the shorter length. It is summed in eight lanes, so that the compiler may use vector
/// instructions.
#[inline]
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let (a, a_rest) = a[..length].as_chunks::<8>();
    let (b, b_rest) = b[..length].as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    let half: [f64; 4] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    (half[0] + half[2]) + (half[1] + half[3]) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

pub(super) fn add_scaled(sum: &mut [f64], scale: f64, row: &[f64]) {
    for (sum, entry) in sum.iter_mut().zip(row) {
        *sum += scale * entry;
    }
}

impl Cholesky {
    /// Adds a row of the matrix, given up to its diagonal, with `noise` added there.
    pub fn push(&mut self, row: &[f64], noise: f64) {
        let last = self.rows.len();
        let mut row = row[..=last].to_vec();
        self.forward(&mut row, 0..last);
        // The diagonal is kept as its reciprocal, since divisions are slow.
        row[last] = ((row[last] - dot(&row[..last], &row[..last])).max(0.0) + noise).sqrt().recip();
        self.rows.push(row);
    }

    /// Turns `entries` of `vector` into those of L⁻¹ `vector`; the earlier ones must be done.
    pub fn forward(&self, vector: &mut [f64], entries: std::ops::Range<usize>) {
        for i in entries {
            vector[i] = (vector[i] - dot(&self.rows[i], &vector[..i])) * self.rows[i][i];
        }
    }

    /// (L Lᵀ)⁻¹ `vector`.
    pub fn solve(&self, mut vector: Vec<f64>) -> Vec<f64> {
        self.forward(&mut vector, 0..self.rows.len());
        for (i, row) in self.rows.iter().enumerate().rev() {
            let solved = vector[i] * row[i];
            vector[i] = solved;
            add_scaled(&mut vector[..i], -solved, row);
        }
        vector
    }

    /// The lower triangle of (L Lᵀ)⁻¹.
    pub fn inverse(&self) -> Vec<Vec<f64>> {
        let size = self.rows.len();
        let column = |j: usize| {
            let mut column = vec![0.0; size];
            column[j] = self.rows[j][j];
            for i in j + 1..size {
                column[i] = -dot(&self.rows[i][j..i], &column[j..i]) * self.rows[i][i];
            }
            column
        };
        let columns: Vec<Vec<f64>> = (0..size).map(column).collect();
        (0..size).map(|i| (0..=i).map(|j| dot(&columns[i][i..], &columns[j][i..])).collect()).collect()
    }
}
