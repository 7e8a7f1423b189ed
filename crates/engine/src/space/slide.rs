use super::constraint::Interval;
use super::scale::Scale;
use super::solver::{Cell, Margin, Mood, Verdict};
use super::{Coordinate, Point, Region, Rng};

/// The smooth part of a region around a point, in features: where its numbers can go while its choices stay.
pub(crate) struct Slide<'a> {
    region: &'a Region<'a>,
    draft: Vec<Coordinate>,
    /// Each sliding parameter, with its scale and its column.
    sliders: Vec<(usize, &'a Scale, usize)>,
    /// For a region with rules, the point's cell and values.
    cell: Option<(Cell<'a>, Vec<f64>)>,
    /// The features' bounds. A column that does not slide has both at its value.
    pub bounds: Vec<(f64, f64)>,
    pub start: Vec<f64>,
}

impl<'a> Region<'a> {
    /// Lets the continuous parameters slide, and those with at least `fewest_levels`. `None` if none can.
    pub(crate) fn slide(&'a self, point: &Point, fewest_levels: u64, rng: &mut Rng) -> Option<Slide<'a>> {
        let (space, system) = (self.space, &self.shape.system);
        let can_slide = |index: usize| {
            let axis = &space.axes[index];
            let is_free = point.coordinates()[index].is_active() && !self.is_fixed(index);
            is_free && axis.can_slide() && axis.levels().is_none_or(|levels| levels >= fewest_levels)
        };
        let mut sliders: Vec<_> = (0..space.axes.len())
            .filter(|index| can_slide(*index))
            .filter_map(|index| Some((index, space.axes[index].scale()?, space.spans[index].start)))
            .collect();
        sliders.first().filter(|_| !space.is_pool())?;
        let draft = self.draft(point, rng);
        let mut cell = None;
        if !system.parameters.is_empty() {
            let mut bounds = system.bounds.clone();
            for &index in system.parameters.iter().filter(|index| !can_slide(**index)) {
                bounds[index] = Interval::point(space.axes[index].variable(&point.coordinates()[index]));
            }
            cell = Some(self.solver(rng).cell(&bounds, &self.wish(&draft), Mood::Stay)?);
        }
        let mut start = vec![0.0; space.columns.len()];
        space.encode(point, &mut start);
        let mut bounds: Vec<(f64, f64)> = start.iter().map(|own| (*own, *own)).collect();
        sliders.retain(|&(index, scale, column)| {
            let own = space.axes[index].range();
            let range = cell.as_ref().and_then(|(cell, _)| cell.bounds[index].meet(own)).unwrap_or(own);
            bounds[column] = (scale.unit(range.low), scale.unit(range.high));
            !range.is_point()
        });
        (!sliders.is_empty()).then_some(Slide { region: self, draft, sliders, cell, bounds, start })
    }
}

impl Slide<'_> {
    /// Whether the bounds are the only limits.
    pub fn is_box(&self) -> bool {
        self.cell.as_ref().is_none_or(|(cell, _)| cell.free.is_empty())
    }

    /// Whether a parameter slides between the levels of a grid.
    pub fn is_relaxed(&self) -> bool {
        self.sliders.iter().any(|(_, scale, _)| scale.levels().is_some())
    }

    /// Moves the features to the nearest that meet the constraints, and says whether that worked.
    pub fn project(&mut self, features: &mut [f64]) -> bool {
        let wanted = features.to_vec();
        features.iter_mut().zip(&self.bounds).for_each(|(own, (low, high))| *own = own.clamp(*low, *high));
        let Some((cell, values)) = &mut self.cell else { return true };
        let tied = || self.sliders.iter().filter(|(index, ..)| cell.free.contains(index));
        for &(index, scale, column) in tied() {
            // Clamping first would not give the nearest point, but a curved row may be undefined outside.
            let beyond = if cell.is_linear() { wanted[column] - features[column] } else { 0.0 };
            values[index] = scale.value(features[column]);
            values[index] += beyond * scale.slope(values[index]);
        }
        let verdict = cell.project_from_outside(values, Margin::None);
        tied().for_each(|&(index, scale, column)| features[column] = scale.unit(values[index]));
        verdict == Verdict::Found
    }

    /// The feasible point nearest to features that meet the constraints.
    pub fn finish(mut self, features: &[f64], rng: &mut Rng) -> Option<Point> {
        for &(index, scale, column) in &self.sliders {
            let value = scale.value(features[column]);
            self.draft[index] = Coordinate::Number(scale.round(value));
            if let Some((cell, values)) = &mut self.cell {
                values[index] = cell.bounds[index].clamp(scale.snap(value));
            }
        }
        match self.cell {
            Some((cell, values)) => {
                self.region.assemble(&self.draft, &self.region.solver(rng).finish(cell, values)?)
            }
            None => self.region.accept(self.draft),
        }
    }
}
