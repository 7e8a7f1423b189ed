//! What is worked out once for a region: whether anything is feasible, and how best to draw from it.

use std::ops::ControlFlow;

use asktell_api::{FieldProblem, Params};
use indexmap::IndexSet;
use rand::SeedableRng;

use super::axis::Axis;
use super::constraint::Formula;
use super::pool::{Pool, agree};
use super::solver::{End, Finding, Solver, System};
use super::{Coordinate, Listing, Point, Rng, Space};

/// Finite regions of up to this many points are listed, and so searched exhaustively.
const MOST_LISTED: usize = 4096;
/// Fewer for one ask's region under constraints, where finding out that there are too many takes time.
const MOST_LISTED_PER_ASK: usize = 512;
/// A unit of fuel is about one term of a constraint, evaluated once.
const FINDING_FUEL: usize = 60_000_000;
const BLAMING_FUEL: usize = 60_000_000;
const LISTING_FUEL_PER_POINT: usize = 1_000;
/// A refusal quotes so many of the constraints that clash; its paths name them all.
const MOST_QUOTED: usize = 6;
/// Drawing from the box and rejecting is exactly uniform, and is used if this many of the probes pass.
const PROBES: usize = 48;
const ENOUGH_PASSES: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Shape {
    pub fixed: Vec<Option<Coordinate>>,
    pub system: System,
    pub listing: Option<Listing>,
    /// The values of some feasible point, for when all else fails. Empty for a pool.
    pub anchor: Vec<f64>,
    /// Whether enough of the box is feasible to draw from it and reject.
    pub is_roomy: bool,
}

impl Shape {
    /// The region of a study, under its own `fixed` values.
    pub fn whole(space: &Space, params: Option<&Params>) -> Result<Self, Vec<FieldProblem>> {
        let unfixed = vec![None; space.axes.len()];
        let Some(params) = params.filter(|params| !params.is_empty()) else {
            return Self::new(space, unfixed, MOST_LISTED);
        };
        // If the constraints clash by themselves, `fixed` is not to blame.
        Self::new(space, read_fixed(space, params, unfixed.clone())?, MOST_LISTED)
            .map_err(|problems| Self::new(space, unfixed, 0).err().unwrap_or(problems))
    }

    /// The region of an ask that imposes more values.
    pub fn narrowed(space: &Space, params: &Params) -> Result<Self, Vec<FieldProblem>> {
        let most_listed = if space.rules.list.is_empty() { MOST_LISTED } else { MOST_LISTED_PER_ASK };
        Self::new(space, read_fixed(space, params, space.whole.fixed.clone())?, most_listed)
    }

    fn new(
        space: &Space,
        fixed: Vec<Option<Coordinate>>,
        most_listed: usize,
    ) -> Result<Self, Vec<FieldProblem>> {
        let mut shape = Self { fixed, ..Self::default() };
        if let Some(pool) = &space.pool {
            shape.listing = Some(Listing::new(space, shape.feasible_rows(space, pool)?));
            return Ok(shape);
        }
        let rules = (0..space.rules.list.len()).collect();
        (shape.system, shape.anchor) = match shape.find(space, rules, FINDING_FUEL) {
            Ok(found) => found,
            Err(finding) => return Err(shape.blame(space, finding)),
        };
        shape.listing = shape.enumerate(space, most_listed).map(|points| Listing::new(space, points));
        shape.is_roomy = shape.probe(space);
        Ok(shape)
    }

    pub fn contains(&self, space: &Space, coordinates: &[Coordinate]) -> bool {
        let fits = |((axis, own), fixed): ((&Axis, &Coordinate), &Option<Coordinate>)| match fixed {
            _ if !axis.is_active(coordinates) => !own.is_active() && (fixed.is_none() || axis.context),
            Some(fixed) if space.is_pool() => agree(fixed, own),
            Some(fixed) => fixed == own,
            None => axis.allows(own),
        };
        // The rules go first, as they are what most drafts break.
        space.rules.hold(&space.axes, coordinates)
            && space.axes.iter().zip(coordinates).zip(&self.fixed).all(fits)
    }

    /// Imposes the fixed values, and silences the parameters whose `when` does not hold.
    pub fn complete(&self, space: &Space, coordinates: &mut [Coordinate]) {
        for &index in &space.order {
            if !space.axes[index].is_active(coordinates) {
                coordinates[index] = Coordinate::Inactive;
            } else if let Some(fixed) = &self.fixed[index] {
                coordinates[index] = fixed.clone();
            }
        }
    }

    /// The point for a solver's values of all parameters.
    pub fn point(&self, space: &Space, values: &[f64]) -> Point {
        let mut coordinates: Vec<_> =
            space.axes.iter().zip(values).map(|(axis, own)| axis.coordinate(*own)).collect();
        self.complete(space, &mut coordinates);
        Point::new(coordinates)
    }

    fn find(&self, space: &Space, rules: Vec<usize>, fuel: usize) -> Result<(System, Vec<f64>), Finding> {
        let system = System::new(space, rules, &self.fixed).ok_or(Finding::Empty)?;
        let rng = &mut Rng::seed_from_u64(0);
        let mut solver = Solver::new(space, &system, rng);
        solver.fuel = fuel;
        match solver.find() {
            Finding::Feasible(values) => Ok((system, values)),
            other => Err(other),
        }
    }

    /// Names a smallest set of rules that leaves nothing, by dropping each rule that is not needed for that.
    fn blame(&self, space: &Space, mut finding: Finding) -> Vec<FieldProblem> {
        let count = space.rules.list.len();
        let mut clashing: Vec<usize> = (0..count).collect();
        for rule in (0..count).rev() {
            let others: Vec<usize> = clashing.iter().copied().filter(|other| *other != rule).collect();
            match (self.find(space, others.clone(), BLAMING_FUEL / count), &finding) {
                (Ok(_), _) | (Err(Finding::NoneFound), Finding::Empty) => {}
                (Err(still), _) => (clashing, finding) = (others, still),
            }
        }
        let mut texts: Vec<String> =
            clashing.iter().take(MOST_QUOTED).map(|rule| space.rules.list[*rule].quoted()).collect();
        texts
            .extend((clashing.len() > MOST_QUOTED).then(|| format!("{} more", clashing.len() - MOST_QUOTED)));
        let verb = if matches!(finding, Finding::Empty) {
            "no settings meet"
        } else {
            "no settings were found that meet"
        };
        let together = if texts.len() > 1 { " together" } else { "" };
        let clash =
            format!("{verb} {}{together} within the parameters' bounds and steps", texts.join(" and "));
        if clashing.is_empty() {
            let message =
                "one of these values is for a parameter whose `when` the others rule out; leave it out";
            vec![FieldProblem::new("fixed", message)]
        } else if self.fixed.iter().any(Option::is_some) {
            vec![FieldProblem::new("fixed", format!("with these values, {clash}; change them or fix fewer"))]
        } else {
            let message = format!("{clash}; loosen a constraint or a bound");
            clashing.iter().map(|rule| FieldProblem::new(format!("constraints[{rule}]"), &message)).collect()
        }
    }

    fn feasible_rows(&self, space: &Space, pool: &Pool) -> Result<Vec<Point>, Vec<FieldProblem>> {
        let open: Vec<usize> = (0..space.axes.len()).filter(|index| !pool.given[*index]).collect();
        // Until context is read, it cannot rule out a row.
        let is_unread = open.iter().any(|index| self.fixed[*index].is_none());
        let in_context = |row: &Point, share: f64| {
            if open.is_empty() {
                return row.clone();
            }
            let mut coordinates = row.coordinates().to_vec();
            for &index in &open {
                let axis = &space.axes[index];
                if axis.is_active(&coordinates) {
                    coordinates[index] = self.fixed[index].clone().unwrap_or_else(|| axis.quantile(share));
                }
            }
            Point::new(coordinates)
        };
        let shares: &[f64] = if is_unread { &[0.5, 0.0, 1.0] } else { &[0.5] };
        let feasible = |row: &Point| {
            shares
                .iter()
                .map(|share| in_context(row, *share))
                .find(|own| self.contains(space, own.coordinates()))
        };
        let rows: Vec<Point> = pool.rows.iter().filter_map(feasible).collect();
        if !rows.is_empty() {
            return Ok(rows);
        }
        Err(vec![if self.fixed.iter().any(Option::is_some) {
            FieldProblem::new("fixed", "no feasible candidate has these values; change them or fix fewer")
        } else {
            let first = space.read(&space.params(&in_context(&pool.rows[0], 0.5)));
            let why = first.map(|reading| reading.warnings.join(", and ")).unwrap_or_default();
            FieldProblem::new(
                "candidates",
                format!("no row is feasible (in the first, {why}); widen the space"),
            )
        }])
    }

    fn enumerate(&self, space: &Space, most: usize) -> Option<Vec<Point>> {
        space.architectures().all(|(index, _)| self.fixed[index].is_some()).then_some(())?;
        let is_independent = |index: &usize| {
            self.fixed[*index].is_none()
                && space.axes[*index].when.is_empty()
                && !self.system.parameters.contains(index)
        };
        let levels = (0..space.axes.len())
            .filter(is_independent)
            .map(|index| Some(space.axes[index].levels()? as f64));
        (levels.product::<Option<f64>>()? <= most as f64).then_some(())?;
        let rng = &mut Rng::seed_from_u64(0);
        let mut solver = Solver::new(space, &self.system, rng);
        solver.fuel = LISTING_FUEL_PER_POINT * most;
        let mut points = IndexSet::new();
        let end = solver.explore(&space.order, &self.anchor, &mut |values, is_isolated| {
            points.insert(self.point(space, values));
            if is_isolated && points.len() <= most {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        points.retain(|point| self.contains(space, point.coordinates()));
        (end == End::Complete && !points.is_empty()).then(|| points.into_iter().collect())
    }

    fn probe(&self, space: &Space) -> bool {
        // An option such as `a == 0` has no volume, so rejection would never take it.
        let mut has_pins = false;
        for rule in &space.rules.list {
            rule.formula.each_part(&mut |part| {
                let Formula::Any(options) = part else { return };
                has_pins |= options.iter().any(|option| option.pinned_variable().is_some());
            });
        }
        let rng = &mut Rng::seed_from_u64(0);
        let mut solver = Solver::new(space, &self.system, rng);
        let passes = (0..PROBES).filter(|_| {
            let shares = solver.random_shares();
            self.contains(space, self.point(space, &solver.wish_at(&shares)).coordinates())
        });
        !has_pins && passes.take(ENOUGH_PASSES).count() == ENOUGH_PASSES
    }

    pub fn bytes(&self) -> usize {
        self.listing.as_ref().map_or(0, Listing::bytes)
    }
}

/// `fixed`, with the values in `params` added.
fn read_fixed(
    space: &Space,
    params: &Params,
    mut fixed: Vec<Option<Coordinate>>,
) -> Result<Vec<Option<Coordinate>>, Vec<FieldProblem>> {
    let mut problems = space.unknown_names(params.keys());
    for (axis, fixed) in space.axes.iter().zip(&mut fixed) {
        let Some(value) = params.get(&axis.name) else { continue };
        let read = if axis.context { axis.read(value) } else { axis.read_allowed(value) };
        match (read, fixed.as_ref().filter(|_| !axis.context)) {
            (Ok(own), Some(earlier)) if own != *earlier => {
                let earlier = axis.value(earlier).expect("a fixed value is one of the parameter's own");
                let message =
                    format!("the study fixes `{}` at {earlier}; leave it out or edit the study", axis.name);
                problems.push(FieldProblem::new(&axis.name, message));
            }
            (Ok(own), _) => *fixed = Some(own),
            (Err(message), _) => problems.push(FieldProblem::new(&axis.name, message)),
        }
    }
    if problems.is_empty() {
        Ok(fixed)
    } else {
        Err(problems.into_iter().map(|own| own.under("fixed")).collect())
    }
}
