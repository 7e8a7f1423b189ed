//! The kinds of layer, and what it costs to match one with another.

use std::sync::LazyLock;

use asktell_api::NetworkFamily;
use asktell_model::graphs::LabelCosts;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Input,
    Output,
    Decision,
    Rectifier,
    Sigmoid,
    Convolution { size: u8, is_residual: bool },
    Pool,
    Dense,
}

const fn convolution(size: u8, is_residual: bool) -> Kind {
    Kind::Convolution { size, is_residual }
}

const LABELS: [(&str, Kind); 20] = [
    ("input", Kind::Input),
    ("output", Kind::Output),
    ("linear", Kind::Decision),
    ("softmax", Kind::Decision),
    ("relu", Kind::Rectifier),
    ("crelu", Kind::Rectifier),
    ("leaky-relu", Kind::Rectifier),
    ("softplus", Kind::Rectifier),
    ("elu", Kind::Rectifier),
    ("logistic", Kind::Sigmoid),
    ("tanh", Kind::Sigmoid),
    ("conv3", convolution(3, false)),
    ("conv5", convolution(5, false)),
    ("conv7", convolution(7, false)),
    ("res3", convolution(3, true)),
    ("res5", convolution(5, true)),
    ("res7", convolution(7, true)),
    ("max-pool", Kind::Pool),
    ("avg-pool", Kind::Pool),
    ("fc", Kind::Dense),
];

pub(super) static COSTS: LazyLock<LabelCosts> = LazyLock::new(|| {
    LabelCosts::new(LABELS.len(), |a, b| match (LABELS[a].1, LABELS[b].1) {
        (
            Kind::Convolution { size, is_residual },
            Kind::Convolution { size: other, is_residual: is_other },
        ) => {
            let sizes = (2.0 * f64::from(size.abs_diff(other))).sqrt() / 10.0;
            if is_residual == is_other { sizes } else { 0.9 * sizes + 0.1 }
        }
        (Kind::Pool, Kind::Pool) => 0.5,
        (Kind::Rectifier, Kind::Rectifier) | (Kind::Sigmoid, Kind::Sigmoid) => 0.1,
        (Kind::Rectifier, Kind::Sigmoid) | (Kind::Sigmoid, Kind::Rectifier) => 0.25,
        _ => f64::INFINITY,
    })
});

/// A place in the list of labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Label(pub usize);

impl Label {
    pub const INPUT: Self = Self(0);
    pub const OUTPUT: Self = Self(1);
    pub const LINEAR: Self = Self(2);
    pub const SOFTMAX: Self = Self(3);

    /// Those that a network of the family can hold.
    pub fn all(family: NetworkFamily) -> impl Iterator<Item = Self> + Clone {
        (0..LABELS.len()).map(Self).filter(move |label| label.place().is_none_or(|(own, _)| own == family))
    }

    /// The one with this name among `labels`, or a message that lists them.
    pub fn named(name: &str, labels: impl Iterator<Item = Self> + Clone) -> Result<Self, String> {
        labels.clone().find(|label| label.name() == name).ok_or_else(|| {
            let names: Vec<&str> = labels.map(Self::name).collect();
            format!("the label `{name}` does not fit here; use one of {}", names.join(", "))
        })
    }

    pub fn name(self) -> &'static str {
        LABELS[self.0].0
    }

    pub fn kind(self) -> Kind {
        LABELS[self.0].1
    }

    /// A hidden layer's family, and the group in which paths count it.
    pub fn place(self) -> Option<(NetworkFamily, usize)> {
        match self.kind() {
            Kind::Input | Kind::Output | Kind::Decision => None,
            Kind::Rectifier => Some((NetworkFamily::Mlp, 0)),
            Kind::Sigmoid => Some((NetworkFamily::Mlp, 1)),
            Kind::Convolution { .. } => Some((NetworkFamily::Cnn, 0)),
            Kind::Pool => Some((NetworkFamily::Cnn, 1)),
            Kind::Dense => Some((NetworkFamily::Cnn, 2)),
        }
    }

    pub fn is_hidden(self) -> bool {
        self.place().is_some()
    }

    pub fn has_units(self) -> bool {
        self.is_hidden() && self.kind() != Kind::Pool
    }

    pub fn is_convolution(self) -> bool {
        matches!(self.kind(), Kind::Convolution { .. })
    }
}
