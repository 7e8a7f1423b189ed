//! New networks: chains to start from, and the mutations of NASBOT (Kandasamy et al. 2018).

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::blueprint::{Blueprint, Layer};
use super::label::{Kind, Label};
use super::{Limits, Network};
use crate::space::Rng;

/// A chain has at most this many layers beyond the fewest allowed.
const CHAIN_GROWTH: usize = 11;
/// The chances that a layer of a chain has another label than the one before, or pools.
const RELABEL_CHANCE: f64 = 0.25;
const POOL_CHANCE: f64 = 0.3;
const STRIDE_CHANCE: f64 = 0.2;
/// The chances that a mutant has one to five changes.
const CHANGES: [(usize, f64); 5] = [(1, 0.5), (2, 0.25), (3, 0.125), (4, 0.075), (5, 0.05)];
/// A mutant gives up after this many changes that were invalid or changed nothing.
const ATTEMPTS: usize = 40;

type Operator = fn(&mut Mutation) -> Option<()>;

const OPERATORS: [(Operator, f64); 10] = [
    (|mutation| mutation.resize(false, false), 0.1),
    (|mutation| mutation.resize(false, true), 0.1),
    (|mutation| mutation.resize(true, false), 0.1),
    (|mutation| mutation.resize(true, true), 0.1),
    (|mutation| mutation.insert(), 0.1),
    (|mutation| mutation.remove(), 0.1),
    (|mutation| mutation.relabel(), 0.2),
    (|mutation| mutation.branch(), 0.2),
    (|mutation| mutation.skip(), 0.2),
    // The published set lacks this one, and so can shed an edge only with a layer.
    (|mutation| mutation.unlink(), 0.1),
];

impl Limits {
    /// A feed-forward network whose depth grows with `share`, from 0 to 1.
    pub(super) fn chain(&self, share: f64, rng: &mut Rng) -> Network {
        let fewest = *self.layers.start();
        let most = (fewest + CHAIN_GROWTH).min(*self.layers.end()).min(self.edges - 2);
        let depth = (fewest + (share * (most - fewest + 1) as f64) as usize).min(most);
        let (low, high) = (f64::from(*self.units.start()), f64::from(*self.units.end()));
        let [first, last]: [f64; 2] = rng.random();
        let usual = |label: Label| label.has_units() && label.kind() != Kind::Dense;
        let dense = self.label(|label| label.kind() == Kind::Dense, rng);
        let mut label = self.label(usual, rng).or(dense).expect("some label has units");
        let (mut hidden, mut halvings) = (Vec::new(), 0);
        for place in 0..depth {
            if rng.random_bool(RELABEL_CHANCE) {
                label = self.label(usual, rng).unwrap_or(label);
            }
            let pools = place > 0
                && label.is_convolution()
                && halvings < self.halvings
                && rng.random_bool(POOL_CHANCE);
            let pool = self.label(|label| pools && label.kind() == Kind::Pool, rng);
            halvings += usize::from(pool.is_some());
            let own = dense.filter(|_| place > 0 && place + 1 == depth).or(pool).unwrap_or(label);
            let size = first + (last - first) * (place as f64 + 0.5) / depth as f64;
            hidden.push(Layer::new(own, (low * (high / low).powf(size)).round() as u32));
        }
        Network::new(Blueprint::chain(hidden, self.decision), self.family).expect("a chain keeps the rules")
    }

    /// Another network within the limits, with its nodes after their parents, if one is found.
    pub(super) fn mutant(&self, parent: &Network, rng: &mut Rng) -> Option<Network> {
        let wanted = CHANGES.choose_weighted(rng, |(_, chance)| *chance).ok()?.0;
        let (mut mutant, mut changes) = (None::<Network>, 0);
        for _ in 0..ATTEMPTS {
            let base = mutant.as_ref().unwrap_or(parent);
            let operator = OPERATORS.choose_weighted(rng, |(_, weight)| *weight).ok()?.0;
            let mut mutation = Mutation { limits: self, base, draft: base.blueprint.clone(), rng };
            let changed =
                operator(&mut mutation).and_then(|()| Network::new(mutation.draft, self.family).ok());
            if let Some(changed) =
                changed.filter(|own| own != base && own != parent && self.miss(own).is_none())
            {
                (mutant, changes) = (Some(changed), changes + 1);
            }
            if changes == wanted {
                break;
            }
        }
        let Network { blueprint, wiring, .. } = mutant?;
        Network::new(blueprint.renumbered(&wiring.dag.order), self.family).ok()
    }

    fn label(&self, fits: impl Fn(Label) -> bool, rng: &mut Rng) -> Option<Label> {
        self.labels.iter().copied().filter(|label| fits(*label)).choose(rng)
    }
}

/// One change to a copy of a network. It may break a rule or a limit, and is then dropped.
struct Mutation<'a> {
    limits: &'a Limits,
    base: &'a Network,
    draft: Blueprint,
    rng: &'a mut Rng,
}

impl Mutation<'_> {
    /// Changes by an eighth the units of one layer, or of a half, a quarter or an eighth of them.
    fn resize(&mut self, is_block: bool, grows: bool) -> Option<()> {
        let order = self.base.wiring.dag.order.iter().copied();
        let sized: Vec<usize> = order.filter(|node| self.draft.layers[*node].units > 0).collect();
        let count = if is_block { sized.len().div_ceil(2 << self.rng.random_range(0..3)) } else { 1 };
        for node in sized.windows(count.max(1)).choose(self.rng)? {
            let units = &mut self.draft.layers[*node].units;
            let changed = if grows { *units + units.div_ceil(8) } else { *units - units.div_ceil(8) };
            *units = changed.clamp(*self.limits.units.start(), *self.limits.units.end());
        }
        Some(())
    }

    /// Puts a new layer on an edge.
    fn insert(&mut self) -> Option<()> {
        let edge = self.draft.edges.swap_remove(self.rng.random_range(..self.draft.edges.len()));
        let layer = self.new_layer(&edge)?;
        self.connect(edge[0], [layer], edge[1]);
        Some(())
    }

    /// Takes a layer out, and links the nodes that would be left hanging.
    fn remove(&mut self) -> Option<()> {
        let (gone, dag) = (*self.draft.hidden().choose(self.rng)?, &self.base.wiring.dag);
        for &parent in dag.parents[gone].iter().filter(|parent| dag.children[**parent].len() == 1) {
            self.draft.edges.push([parent, *dag.children[gone].choose(self.rng)?]);
        }
        for &child in &dag.children[gone] {
            if self.draft.edges.iter().all(|[from, to]| *to != child || *from == gone) {
                self.draft.edges.push([*dag.parents[gone].choose(self.rng)?, child]);
            }
        }
        self.draft =
            self.draft.renumbered(&Vec::from_iter((0..self.draft.layers.len()).filter(|node| *node != gone)));
        Some(())
    }

    fn relabel(&mut self) -> Option<()> {
        let node = *self.draft.hidden().choose(self.rng)?;
        self.draft.layers[node] = self.new_layer(&[node])?;
        Some(())
    }

    /// Copies a path as a parallel branch.
    fn branch(&mut self) -> Option<()> {
        let dag = &self.base.wiring.dag;
        let mut node = *self.draft.hidden().choose(self.rng)?;
        let (from, mut path) = (*dag.parents[node].choose(self.rng)?, Vec::new());
        while self.draft.layers[node].label.is_hidden() && (path.is_empty() || self.rng.random_bool(0.6)) {
            path.push(self.draft.layers[node]);
            node = *dag.children[node].choose(self.rng)?;
        }
        self.connect(from, path, node);
        Some(())
    }

    /// Adds an edge, with pooling on the way if the image must shrink.
    fn skip(&mut self) -> Option<()> {
        let wiring = &self.base.wiring;
        let mut places: [usize; 2] = rand::seq::index::sample_array(self.rng, wiring.dag.order.len() - 1)?;
        places.sort_unstable();
        let [from, to] = places.map(|place| wiring.dag.order[place]);
        let sizes = wiring.halvings[from].zip(wiring.halvings[wiring.dag.parents[to][0]]);
        let count = sizes.map_or(Some(0), |(given, wanted)| wanted.checked_sub(given))?;
        let pool = |_| Some(Layer::new(self.limits.label(|label| label.kind() == Kind::Pool, self.rng)?, 0));
        let pools: Vec<Layer> = (0..count).map(pool).collect::<Option<_>>()?;
        self.connect(from, pools, to);
        Some(())
    }

    /// Removes an edge that neither of its ends depends on.
    fn unlink(&mut self) -> Option<()> {
        let (dag, edges) = (&self.base.wiring.dag, &mut self.draft.edges);
        let is_spare = |[from, to]: [usize; 2]| dag.children[from].len() > 1 && dag.parents[to].len() > 1;
        edges.swap_remove((0..edges.len()).filter(|index| is_spare(edges[*index])).choose(self.rng)?);
        Some(())
    }

    /// With a random label, and the mean units of the `models`, or else those of a random layer.
    fn new_layer(&mut self, models: &[usize]) -> Option<Layer> {
        let (layers, is_sized) = (&self.draft.layers, |units: &u32| *units > 0);
        let own: Vec<u32> = models.iter().map(|node| layers[*node].units).filter(is_sized).collect();
        let mean = own.iter().sum::<u32>().checked_div(own.len() as u32);
        let units = mean.or_else(|| layers.iter().map(|layer| layer.units).filter(is_sized).choose(self.rng));
        let label = self.limits.label(|_| true, self.rng)?;
        let is_strided = label.is_convolution() && self.rng.random_bool(STRIDE_CHANCE);
        Some(Layer { is_strided, ..Layer::new(label, units.unwrap_or(*self.limits.units.start())) })
    }

    /// Adds a path through new layers.
    fn connect(&mut self, mut from: usize, layers: impl IntoIterator<Item = Layer>, to: usize) {
        for layer in layers {
            self.draft.edges.push([from, self.draft.layers.len()]);
            from = self.draft.layers.len();
            self.draft.layers.push(layer);
        }
        self.draft.edges.push([from, to]);
    }
}
