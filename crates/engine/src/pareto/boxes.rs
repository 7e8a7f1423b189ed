//! Disjoint boxes that cover all that a front does not dominate: one above each of its local lower bounds
//! (Lacour, Klamroth and Fonseca 2017). N points give N + 1 boxes in two objectives, and 2N + 1 in three.

/// The boxes, with their corners as ranks, so that anything about a coordinate is computed only once.
pub(crate) struct Boxes {
    /// For each objective: the reference, the front's gains in rising order, and infinity.
    pub levels: Vec<Vec<f64>>,
    /// The lower and upper rank of each side, box by box.
    sides: Vec<[usize; 2]>,
}

impl Boxes {
    /// The boxes above `reference`, or `None` if there are more than `most`.
    pub fn around(front: &[Vec<f64>], reference: &[f64], most: usize) -> Option<Self> {
        let width = reference.len();
        let points: Vec<&Vec<f64>> = front
            .iter()
            .filter(|point| point.iter().zip(reference).all(|(gain, floor)| gain > floor))
            .collect();
        // Ranks break ties. After the points come the walls: each at the reference in one objective, and
        // infinite in the others.
        let infinity = points.len() + 1;
        let mut ranks = vec![infinity; (points.len() + width) * width];
        let mut levels = Vec::new();
        for axis in 0..width {
            let mut order: Vec<usize> = (0..points.len()).collect();
            order.sort_by(|a, b| points[*a][axis].total_cmp(&points[*b][axis]));
            (1..).zip(&order).for_each(|(rank, point)| ranks[point * width + axis] = rank);
            ranks[(points.len() + axis) * width + axis] = 0;
            let gains = order.iter().map(|point| points[*point][axis]);
            levels.push([reference[axis]].into_iter().chain(gains).chain([f64::INFINITY]).collect());
        }
        let rank = |point: usize, axis: usize| ranks[point * width + axis];

        // A bound names, for each objective, the point or wall that it rests on.
        let mut bounds: Vec<usize> = (points.len()..points.len() + width).collect();
        let mut next = Vec::new();
        for point in 0..points.len() {
            next.clear();
            for bound in bounds.chunks(width) {
                if (0..width).any(|axis| rank(point, axis) < rank(bound[axis], axis)) {
                    next.extend_from_slice(bound);
                    continue;
                }
                for axis in 0..width {
                    if (0..width).all(|other| other == axis || rank(point, axis) < rank(bound[other], axis)) {
                        next.extend((0..width).map(|other| if other == axis { point } else { bound[other] }));
                    }
                }
            }
            std::mem::swap(&mut bounds, &mut next);
            if bounds.len() > most * width {
                return None;
            }
        }
        let side = |bound: &[usize], axis: usize| {
            let upper = bound[..axis].iter().map(|point| rank(*point, axis)).min();
            [rank(bound[axis], axis), upper.unwrap_or(infinity)]
        };
        let sides = bounds.chunks(width).flat_map(|bound| (0..width).map(|axis| side(bound, axis))).collect();
        Some(Self { levels, sides })
    }

    /// Each box, as the ranks of its sides.
    pub fn iter(&self) -> impl Iterator<Item = &[[usize; 2]]> {
        self.sides.chunks(self.levels.len())
    }

    /// Every box is open upward in the first objective, and what lies under it there is dominated.
    pub fn dominated_volume(&self) -> f64 {
        let beneath = |sides: &[[usize; 2]]| {
            let base = (sides.iter().zip(&self.levels).skip(1))
                .map(|([low, up], levels)| levels[*up] - levels[*low]);
            (self.levels[0][sides[0][0]] - self.levels[0][0]) * base.product::<f64>()
        };
        self.iter().filter(|sides| sides[0][0] > 0).map(beneath).fold(0.0, |sum, volume| sum + volume)
    }
}
