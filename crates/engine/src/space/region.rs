use std::ops::ControlFlow;
use std::sync::Arc;

use asktell_api::{FieldProblem, Params};
use rand::RngExt;

use super::constraint::Formula;
use super::shape::Shape;
use super::solver::Solver;
use super::{Coordinate, Listing, Point, Rng, Space};

const REJECTIONS: usize = 40;
const DRAWS: usize = 6;
const ARCHITECTURE_DIMENSION: usize = 8;
/// The chances that a hop changes yet another parameter, and that it takes one to an end of its range.
const FURTHER_HOP: f64 = 0.4;
const HOP_TO_FACE: f64 = 0.16;
const CENTRE_SAMPLES: usize = 128;
/// Constraints with up to this many terms in all get the usual number of samples.
const USUAL_COST: usize = 2_000;
/// In a pool, "near" means the nearest of this many random rows, which keeps successive answers apart.
const ROWS_COMPARED: usize = 24;
/// Enough to visit a few million settings, which is more than any study has tried.
const UNTRIED_FUEL: usize = 2_000_000_000;

/// The part of a space that is left once some values are imposed. It is never empty.
#[derive(Clone, Debug)]
pub struct Region<'a> {
    pub(super) space: &'a Space,
    pub(super) shape: Arc<Shape>,
}

impl Space {
    /// The region in which the study's `fixed` values and these hold. The problems' paths start at `fixed`.
    pub fn region(&self, fixed: &Params) -> Result<Region<'_>, Vec<FieldProblem>> {
        let shape =
            if fixed.is_empty() { self.whole.clone() } else { Arc::new(Shape::narrowed(self, fixed)?) };
        Ok(Region { space: self, shape })
    }
}

impl<'a> Region<'a> {
    pub fn space(&self) -> &'a Space {
        self.space
    }

    /// How many parameters are free. An architecture counts as several.
    pub fn dimension(&self) -> usize {
        let free = self.space.axes.iter().zip(&self.shape.fixed).filter(|(_, fixed)| fixed.is_none());
        free.map(|(axis, _)| if axis.architecture().is_some() { ARCHITECTURE_DIMENSION } else { 1 }).sum()
    }

    /// By what factor to draw fewer samples than usual, so that very long constraints do not slow an ask much.
    pub fn burden(&self) -> usize {
        1 + self.shape.system.cost / USUAL_COST
    }

    pub fn is_fixed(&self, parameter: usize) -> bool {
        self.shape.fixed[parameter].is_some()
    }

    /// Whether the point may be suggested. Every point that a region gives out has passed this test.
    pub fn contains(&self, point: &Point) -> bool {
        self.shape.contains(self.space, point.coordinates()) && !self.space.is_off_the_list(point)
    }

    /// Every point, for a pool or a small finite region.
    pub fn listing(&self) -> Option<Listing> {
        self.shape.listing.clone()
    }

    /// The middle of the region, with unordered choices drawn at random.
    pub fn centre(&self, rng: &mut Rng) -> Point {
        let axes = &self.space.axes;
        let mut middle: Vec<Coordinate> = axes
            .iter()
            .map(|axis| axis.quantile(if axis.is_ordered() { 0.5 } else { rng.random() }))
            .collect();
        // The nearest point of a mixture has equal parts, but that of an inequality is on its edge.
        let is_equality = |formula: &Formula| matches!(formula, Formula::Compare(own) if own.is_equality());
        if !self.space.rules.list.iter().all(|rule| is_equality(&rule.formula)) {
            let samples: Vec<Point> =
                (0..CENTRE_SAMPLES.div_ceil(self.burden())).map(|_| self.sample(rng)).collect();
            for &index in &self.shape.system.parameters {
                let Some(scale) = axes[index].scale() else { continue };
                let numbers = samples.iter().filter_map(|point| point.coordinates()[index].as_number());
                let units: Vec<f64> = numbers.map(|number| scale.unit(number)).collect();
                let mean = units.iter().sum::<f64>() / units.len().max(1) as f64;
                middle[index] = Coordinate::Number(scale.round(scale.value((100.0 * mean).round() / 100.0)));
            }
        }
        self.settle(middle, usize::MAX, rng).unwrap_or_else(|| self.sample(rng))
    }

    /// A feasible point, drawn nearly uniformly.
    pub fn sample(&self, rng: &mut Rng) -> Point {
        match &self.shape.listing {
            Some(listing) => listing.points()[rng.random_range(..listing.len())].clone(),
            None => self.at_unit(&self.space.axes.iter().map(|_| rng.random()).collect::<Vec<_>>(), rng),
        }
    }

    /// A feasible point in which each parameter is at an end of its range with about this chance.
    pub fn sample_faces(&self, chance: f64, rng: &mut Rng) -> Point {
        self.at_unit(&self.space.axes.iter().map(|_| share_or_end(chance, rng)).collect::<Vec<_>>(), rng)
    }

    /// A feasible point for one number in [0, 1] per parameter. Well spread numbers give well spread points.
    pub fn at_unit(&self, unit: &[f64], rng: &mut Rng) -> Point {
        let draft: Vec<Coordinate> =
            self.space.axes.iter().zip(unit).map(|(axis, own)| axis.quantile(*own)).collect();
        if self.shape.system.parameters.is_empty() {
            return self.settle(draft, ROWS_COMPARED, rng).expect("without rules, every draft has a point");
        }
        let mut solver = self.solver(rng);
        let mut shares = unit.to_vec();
        let rejections = if self.shape.is_roomy { REJECTIONS } else { 0 };
        for attempt in 0..rejections + DRAWS {
            let values =
                if attempt < rejections { Some(solver.wish_at(&shares)) } else { solver.draw(&shares) };
            if let Some(point) = values.and_then(|values| self.assemble(&draft, &values)) {
                return point;
            }
            shares = solver.random_shares();
        }
        let settled =
            solver.settle(&solver.wish_at(&shares)).and_then(|values| self.assemble(&draft, &values));
        settled.or_else(|| self.assemble(&draft, &self.shape.anchor)).expect("the anchor is feasible")
    }

    /// A feasible point about `radius` away in each unit coordinate.
    pub fn perturb(&self, point: &Point, radius: f64, rng: &mut Rng) -> Option<Point> {
        let moved = self.space.axes.iter().zip(point.coordinates());
        self.settle(moved.map(|(axis, own)| axis.perturb(own, radius, rng)).collect(), ROWS_COMPARED, rng)
    }

    /// A feasible point in which one parameter, or now and then a few, are drawn anew.
    pub fn hop(&self, point: &Point, rng: &mut Rng) -> Option<Point> {
        let mut draft = self.draft(point, rng);
        loop {
            let index = rng.random_range(..draft.len());
            draft[index] = self.space.axes[index].quantile(share_or_end(HOP_TO_FACE, rng));
            if !rng.random_bool(FURTHER_HOP) {
                return self.settle(draft, ROWS_COMPARED, rng);
            }
        }
    }

    /// A feasible point near this one, which is itself if it is feasible.
    pub fn repair(&self, point: &Point, rng: &mut Rng) -> Option<Point> {
        if self.contains(point) {
            return Some(point.clone());
        }
        self.settle(self.draft(point, rng), usize::MAX, rng)
    }

    /// Up to `most` points that are not taken. It searches the whole region, so none means that none is left;
    /// among architectures, that a long random walk has met none.
    pub fn untried(&self, taken: &dyn Fn(&Point) -> bool, most: usize, rng: &mut Rng) -> Vec<Point> {
        if let Some(listing) = &self.shape.listing {
            let open: Vec<&Point> = listing.points().iter().filter(|point| !taken(point)).collect();
            let chosen = rand::seq::index::sample(rng, open.len(), most.min(open.len()));
            return chosen.into_iter().map(|index| open[index].clone()).collect();
        }
        // The solver knows only one network, so the others must be sought by mutation.
        let mutants: Vec<Point> = self.ramble(rng).filter(|point| !taken(point)).take(most).collect();
        if !mutants.is_empty() {
            return mutants;
        }
        let mut solver = self.solver(rng);
        solver.fuel = UNTRIED_FUEL;
        let shares = solver.random_shares();
        let mut found = Vec::new();
        solver.explore(&self.space.order, &solver.wish_at(&shares), &mut |values, _| {
            let point = self.shape.point(self.space, values);
            found.extend(Some(point).filter(|point| !taken(point) && self.contains(point)));
            if found.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        found
    }

    pub(super) fn solver<'r>(&self, rng: &'r mut Rng) -> Solver<'_, 'r> {
        Solver::new(self.space, &self.shape.system, rng)
    }

    /// A *draft* gives every parameter one of its own values, active or not, and may break any constraint.
    pub(super) fn draft(&self, point: &Point, rng: &mut Rng) -> Vec<Coordinate> {
        let coordinates = self.space.axes.iter().zip(point.coordinates());
        coordinates
            .map(|(axis, own)| if axis.allows(own) { own.clone() } else { axis.perturb(own, 0.0, rng) })
            .collect()
    }

    pub(super) fn wish(&self, draft: &[Coordinate]) -> Vec<f64> {
        let mut wish: Vec<f64> =
            self.space.axes.iter().zip(draft).map(|(axis, own)| axis.variable(own)).collect();
        wish.resize(self.space.rules.variables(), 1.0);
        wish
    }

    /// The draft's own point, if that is feasible.
    pub(super) fn accept(&self, mut draft: Vec<Coordinate>) -> Option<Point> {
        self.shape.complete(self.space, &mut draft);
        Some(Point::new(draft)).filter(|point| self.contains(point))
    }

    /// The point with a solver's values for the parameters that rules involve, if it is feasible.
    pub(super) fn assemble(&self, draft: &[Coordinate], values: &[f64]) -> Option<Point> {
        let mut draft = draft.to_vec();
        for &index in &self.shape.system.parameters {
            draft[index] = self.space.axes[index].coordinate(values[index]);
        }
        self.accept(draft)
    }

    /// A feasible point near the draft. In a pool, the nearest of so many `rows`.
    pub(super) fn settle(&self, mut draft: Vec<Coordinate>, rows: usize, rng: &mut Rng) -> Option<Point> {
        if let Some(listing) = self.shape.listing.as_ref().filter(|_| self.space.is_pool()) {
            return Some(listing.nearest(self.space, &Point::new(draft), rows, rng));
        }
        if self.shape.system.parameters.is_empty() {
            self.shape.complete(self.space, &mut draft);
            return Some(Point::new(draft));
        }
        self.accept(draft.clone())
            .or_else(|| self.assemble(&draft, &self.solver(rng).settle(&self.wish(&draft))?))
    }
}

/// A uniform share, or with some chance 0 or 1.
fn share_or_end(chance: f64, rng: &mut Rng) -> f64 {
    (0.5 + (rng.random::<f64>() - 0.5) / (1.0 - chance)).clamp(0.0, 1.0)
}
