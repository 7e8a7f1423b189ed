use crate::lanes::{Block, WIDTH};

/// What one input column means to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    /// A number scaled to about [0, 1].
    Number,
    /// The index of a choice. Different choices are all one unit apart.
    Category,
    /// A number that says which of several related functions was measured, such as a fidelity or
    /// a task. Functions that are far apart in it share nothing. A point to predict may leave out
    /// the levels in its last columns, which are then zero.
    Level,
}

/// A point's value in a column that it may have left out.
#[inline(always)]
pub(crate) fn or_zero(x: &[f64], column: usize) -> f64 {
    x.get(column).copied().unwrap_or(0.0)
}

/// Points as a model sees them, one row each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Features {
    width: usize,
    count: usize,
    values: Vec<f64>,
}

impl Features {
    pub fn new(width: usize) -> Self {
        Self { width, count: 0, values: Vec::new() }
    }

    pub fn from_rows<R: AsRef<[f64]>>(width: usize, rows: impl IntoIterator<Item = R>) -> Self {
        let mut features = Self::new(width);
        rows.into_iter().for_each(|row| features.push(row.as_ref()));
        features
    }

    pub fn push(&mut self, row: &[f64]) {
        self.push_zeros().copy_from_slice(row);
    }

    /// Adds a row for the caller to fill in.
    pub fn push_zeros(&mut self) -> &mut [f64] {
        self.values.resize(self.values.len() + self.width, 0.0);
        self.count += 1;
        &mut self.values[(self.count - 1) * self.width..]
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        (0..self.count).map(|index| self.row(index))
    }

    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        Self::from_rows(self.width, indices.into_iter().map(|index| self.row(index)))
    }
}

/// Points laid out for vector instructions: eight at a time, column by column.
#[derive(Clone, Debug)]
pub(crate) struct Packed {
    width: usize,
    count: usize,
    blocks: Vec<Block>,
}

impl Packed {
    pub fn new(features: &Features) -> Self {
        Self::widened(features, features.width)
    }

    /// With zeros in the columns that `features` lacks.
    pub fn widened(features: &Features, width: usize) -> Self {
        let mut packed = Self { width, count: 0, blocks: Vec::new() };
        features.rows().for_each(|row| packed.push(row));
        packed
    }

    pub fn push(&mut self, row: &[f64]) {
        let (group, lane) = (self.count / WIDTH, self.count % WIDTH);
        self.blocks.resize((group + 1) * self.width, [0.0; WIDTH]);
        for (block, value) in self.blocks[group * self.width..].iter_mut().zip(row) {
            block[lane] = *value;
        }
        self.count += 1;
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// The columns of one group of eight points.
    #[inline(always)]
    pub fn group(&self, index: usize) -> &[Block] {
        &self.blocks[index * self.width..][..self.width]
    }
}
