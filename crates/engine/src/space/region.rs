use std::sync::Arc;

use asktell_api::{FieldProblem, Params};
use rand::RngExt;

use super::pool::agree;
use super::{Coordinate, Listing, Point, Rng, Space};

const MOST_LISTED: f64 = 4096.0;

/// The part of a space that is left once some values are imposed. It is never empty.
#[derive(Clone, Debug)]
pub struct Region<'a> {
    space: &'a Space,
    shape: Arc<Shape>,
}

#[derive(Debug, Default)]
pub(super) struct Shape {
    fixed: Vec<Option<Coordinate>>,
    listing: Option<Listing>,
}

impl Shape {
    pub fn new(space: &Space, params: &Params) -> Result<Self, Vec<FieldProblem>> {
        let mut problems = space.unknown_names(params.keys());
        let mut fixed = space.whole.fixed.clone();
        fixed.resize(space.axes.len(), None);
        for (axis, fixed) in space.axes.iter().zip(&mut fixed) {
            let Some(value) = params.get(&axis.name) else { continue };
            match if axis.context { axis.read(value) } else { axis.read_allowed(value) } {
                Ok(coordinate) => *fixed = Some(coordinate),
                Err(message) => problems.push(FieldProblem::new(&axis.name, message)),
            }
        }
        if !problems.is_empty() {
            return Err(problems.into_iter().map(|problem| problem.under("fixed")).collect());
        }
        let shape = Arc::new(Self { fixed: fixed.clone(), listing: None });
        let listing = Region { space, shape }.enumerate().map(|points| Listing::new(space, points));
        if listing.as_ref().is_some_and(Listing::is_empty) {
            return Err(vec![FieldProblem::new("fixed", "no candidate has these values; change them")]);
        }
        Ok(Self { fixed, listing })
    }

    pub fn bytes(&self) -> usize {
        self.listing.as_ref().map_or(0, Listing::bytes)
    }
}

impl Space {
    /// The region in which the study's `fixed` values and these hold. The problems' paths start at `fixed`.
    pub fn region(&self, fixed: &Params) -> Result<Region<'_>, Vec<FieldProblem>> {
        let shape = if fixed.is_empty() { self.whole.clone() } else { Arc::new(Shape::new(self, fixed)?) };
        Ok(Region { space: self, shape })
    }
}

impl<'a> Region<'a> {
    pub fn space(&self) -> &'a Space {
        self.space
    }

    /// How many parameters are free.
    pub fn dimension(&self) -> usize {
        self.shape.fixed.iter().filter(|fixed| fixed.is_none()).count()
    }

    pub fn is_fixed(&self, parameter: usize) -> bool {
        self.shape.fixed[parameter].is_some()
    }

    /// Whether the point may be suggested.
    pub fn contains(&self, point: &Point) -> bool {
        let coordinates = point.coordinates();
        let allowed =
            self.space.axes.iter().zip(coordinates).zip(&self.shape.fixed).all(|((axis, own), fixed)| {
                match fixed {
                    _ if !axis.is_active(coordinates) => !own.is_active(),
                    Some(fixed) => agree(fixed, own),
                    None => axis.allows(own),
                }
            });
        allowed && self.space.pool.as_ref().is_none_or(|pool| pool.find(coordinates).is_some())
    }

    pub fn centre(&self, rng: &mut Rng) -> Point {
        let middle = |axis: &super::axis::Axis| if axis.is_ordered() { 0.5 } else { rng.random() };
        let unit: Vec<f64> = self.space.axes.iter().map(middle).collect();
        self.at_unit(&unit, rng)
    }

    /// A feasible point, drawn nearly uniformly.
    pub fn sample(&self, rng: &mut Rng) -> Point {
        match &self.shape.listing {
            Some(listing) => listing.points()[rng.random_range(..listing.len())].clone(),
            None => self.complete(self.space.axes.iter().map(|axis| axis.quantile(rng.random())).collect()),
        }
    }

    /// The feasible point for one number in [0, 1] per parameter.
    pub fn at_unit(&self, unit: &[f64], rng: &mut Rng) -> Point {
        let point =
            self.complete(self.space.axes.iter().zip(unit).map(|(axis, u)| axis.quantile(*u)).collect());
        if self.contains(&point) { point } else { self.sample(rng) }
    }

    /// A feasible point about `radius` away in each unit coordinate.
    pub fn perturb(&self, point: &Point, radius: f64, rng: &mut Rng) -> Option<Point> {
        let moved =
            self.space.axes.iter().zip(point.coordinates()).map(|(axis, own)| axis.perturb(own, radius, rng));
        Some(self.complete(moved.collect())).filter(|point| self.contains(point))
    }

    /// Feasible points that differ in one discrete parameter.
    pub fn neighbours(&self, point: &Point, rng: &mut Rng) -> Vec<Point> {
        let mut found = Vec::new();
        for (index, (axis, own)) in self.space.axes.iter().zip(point.coordinates()).enumerate() {
            let Some(count) = axis.levels().filter(|_| own.is_active() && !self.is_fixed(index)) else {
                continue;
            };
            let at = axis.nearest_level(own);
            let levels: Vec<u64> = if count <= 16 {
                (0..count).collect()
            } else {
                (0..=count.ilog2())
                    .flat_map(|power| [at.wrapping_sub(1 << power), at + (1 << power)])
                    .collect()
            };
            for level in levels.into_iter().filter(|level| *level != at && *level < count) {
                let mut coordinates = point.coordinates().to_vec();
                coordinates[index] = axis.level(level);
                found.extend(self.repair(&Point::new(coordinates), rng));
            }
        }
        found
    }

    /// A feasible point near this one.
    pub fn repair(&self, point: &Point, rng: &mut Rng) -> Option<Point> {
        let mended = self.space.axes.iter().zip(point.coordinates());
        let mended = mended
            .map(|(axis, own)| if axis.allows(own) { own.clone() } else { axis.perturb(own, 0.0, rng) });
        Some(self.complete(mended.collect())).filter(|point| self.contains(point))
    }

    /// Every point, for a pool or a small finite region.
    pub fn listing(&self) -> Option<Listing> {
        self.shape.listing.clone()
    }

    fn complete(&self, mut coordinates: Vec<Coordinate>) -> Point {
        for &index in &self.space.order {
            if !self.space.axes[index].is_active(&coordinates) {
                coordinates[index] = Coordinate::Inactive;
            } else if let Some(fixed) = &self.shape.fixed[index] {
                coordinates[index] = fixed.clone();
            }
        }
        Point::new(coordinates)
    }

    fn enumerate(&self) -> Option<Vec<Point>> {
        let axes = &self.space.axes;
        if let Some(pool) = &self.space.pool {
            let with_context = |row: &Point| {
                let mut coordinates = row.coordinates().to_vec();
                for index in (0..axes.len()).filter(|index| !pool.given[*index]) {
                    coordinates[index] = self.shape.fixed[index].clone().unwrap_or(axes[index].quantile(0.5));
                }
                Point::new(coordinates)
            };
            return Some(pool.rows.iter().map(with_context).filter(|point| self.contains(point)).collect());
        }
        let levels = |index: usize| if self.is_fixed(index) { Some(1) } else { axes[index].levels() };
        let counts: Vec<u64> = (0..axes.len()).map(levels).collect::<Option<_>>()?;
        let total: f64 = counts.iter().map(|count| *count as f64).product();
        let point = |mut rest: u64| {
            let digit = |(axis, count): (&super::axis::Axis, &u64)| {
                let level = axis.level(rest % count);
                rest /= count;
                level
            };
            self.complete(axes.iter().zip(&counts).map(digit).collect())
        };
        (total <= MOST_LISTED)
            .then(|| (0..total as u64).map(point).collect::<indexmap::IndexSet<_>>().into_iter().collect())
    }
}
