//! Finds the first of many trials that agrees with a row, without comparing the row with each of them.

use std::collections::{HashMap, HashSet, VecDeque};

use asktell_api::Trial;

/// Trials that a row may claim, in the order of preference.
#[derive(Default)]
pub(super) struct Lineup<'a> {
    trials: Vec<&'a Trial>,
    /// Those before this place are all claimed.
    start: usize,
    /// By the outcomes that a row names. One is made only if the first trial will not do.
    indexes: HashMap<Vec<String>, Index>,
}

/// The trials by their values of some outcomes.
#[derive(Default)]
struct Index {
    /// Which of those outcomes a trial has. Few of these occur.
    shapes: HashSet<Vec<bool>>,
    places: HashMap<Vec<Option<u64>>, VecDeque<usize>>,
}

impl<'a> Lineup<'a> {
    pub(super) fn push(&mut self, trial: &'a Trial) {
        self.trials.push(trial);
    }

    /// The first trial that has no other value for an outcome that is `told`. `claimed` is by trial number.
    pub(super) fn first_agreeing(&mut self, told: &[(&String, f64)], claimed: &[bool]) -> Option<&'a Trial> {
        let trials = &self.trials;
        let is_claimed = |place: usize| claimed[trials[place].number as usize];
        self.start = (self.start..trials.len()).find(|&place| !is_claimed(place)).unwrap_or(trials.len());
        let first = *trials.get(self.start)?;
        if told.iter().all(|&(name, value)| first.outcomes.get(name).is_none_or(|stored| *stored == value)) {
            return Some(first);
        }
        if self.start + 1 == trials.len() {
            return None;
        }
        let names: Vec<String> = told.iter().map(|&(name, _)| name.clone()).collect();
        let Index { shapes, places } =
            self.indexes.entry(names).or_insert_with_key(|names| Index::new(trials, names));
        let found = shapes.iter().filter_map(|shape| {
            let values: Vec<_> =
                told.iter().zip(shape).map(|((_, value), has)| has.then(|| bits(*value))).collect();
            let queue = places.get_mut(&values)?;
            while queue.pop_front_if(|place| is_claimed(*place)).is_some() {}
            queue.front().copied()
        });
        found.min().map(|place| trials[place])
    }
}

impl Index {
    fn new(trials: &[&Trial], names: &[String]) -> Self {
        let mut index = Self::default();
        for (place, trial) in trials.iter().enumerate() {
            let values: Vec<_> =
                names.iter().map(|name| trial.outcomes.get(name).copied().map(bits)).collect();
            index.shapes.insert(values.iter().map(Option::is_some).collect());
            index.places.entry(values).or_default().push_back(place);
        }
        index
    }
}

/// Equal for equal numbers, which the two zeros are.
pub(super) fn bits(value: f64) -> u64 {
    (value + 0.0).to_bits()
}
