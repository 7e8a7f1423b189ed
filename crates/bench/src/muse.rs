//! A task of mixed goals in the simulated battery laboratory, after Kandasamy et al. 2019.

use asktell_api::{Numbers, Params, StudyDefinition, Value};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::json;

use crate::{Electrolyte, Salt};

/// The standard deviation of each reading, as a share of the true value.
const RELATIVE_NOISE: [f64; 3] = [0.002, 0.01, 0.01];
/// In kg of solvent per litre, which turns a molarity into a molality.
const DENSITY: f64 = 1.1;

/// Mixes LiPF6 into carbonate solvents, and measures solvation energy, viscosity and conductivity with noise.
pub struct MuseLab {
    noise: ChaCha8Rng,
}

impl MuseLab {
    const OUTCOMES: [&str; 3] = ["solvation_energy", "viscosity", "conductivity"];

    pub fn new(seed: u64) -> Self {
        Self { noise: ChaCha8Rng::seed_from_u64(seed) }
    }

    /// The study that learns the first two outcomes everywhere while it maximizes the third.
    pub fn definition() -> StudyDefinition {
        let definition = json!({
            "name": "muse",
            "parameters": [
                {"name": "ec", "type": "float", "min": 0, "max": 0.6, "step": 0.01},
                {"name": "emc", "type": "float", "min": 0, "max": 1, "step": 0.01},
                {"name": "molarity", "type": "float", "min": 0.1, "max": 2.5, "step": 0.01, "unit": "mol/L"},
                {"name": "temperature", "type": "float", "min": 0, "max": 50, "step": 0.5, "unit": "°C"},
            ],
            "constraints": ["ec + emc <= 1"],
            "outcomes": [
                {"name": Self::OUTCOMES[0], "goal": "learn", "unit": "kJ/mol"},
                {"name": Self::OUTCOMES[1], "goal": "learn", "unit": "mPa·s"},
                {"name": Self::OUTCOMES[2], "goal": "maximize", "unit": "mS/cm"},
            ],
        });
        serde_json::from_value(definition).expect("a valid definition")
    }

    /// The noise-free outcomes. `None` if the settings are not those of [`Self::definition`].
    pub fn truth(params: &Params) -> Option<[f64; 3]> {
        let number = |name| params.get(name).and_then(Value::as_number);
        let (ec, emc, temperature) = (number("ec")?, number("emc")?, number("temperature")?);
        let mixture =
            Electrolyte { ec, emc, salt: Salt::LiPf6, molality: number("molarity")? / DENSITY, temperature };
        Some([mixture.solvation_energy(), mixture.viscosity(), mixture.conductivity()])
    }

    /// Runs one experiment.
    pub fn measure(&mut self, params: &Params) -> Option<Numbers> {
        let readings = Self::truth(params)?.into_iter().zip(RELATIVE_NOISE);
        let readings = readings
            .map(|(value, share)| value * (1.0 + share * self.noise.sample::<f64, _>(StandardNormal)));
        Some(
            Self::OUTCOMES
                .map(str::to_owned)
                .into_iter()
                .zip(readings.map(|value| (value * 1e3).round() / 1e3))
                .collect(),
        )
    }
}
