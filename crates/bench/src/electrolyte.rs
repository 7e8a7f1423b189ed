//! A simulated battery laboratory. Its numbers are plausible, not measured.

use asktell_api::{Goal, Numbers, Outcome, Parameter, ParameterType, Params, StudyDefinition, Value};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// The standard deviation of a reading, as a share of the true value.
const RELATIVE_NOISE: f64 = 0.01;

/// Mixes a lithium salt into three carbonate solvents and measures the conductivity, with noise.
pub struct ElectrolyteLab {
    noise: ChaCha8Rng,
}

impl ElectrolyteLab {
    pub fn new(seed: u64) -> Self {
        Self { noise: ChaCha8Rng::seed_from_u64(seed) }
    }

    /// The study that looks for the most conductive recipe.
    pub fn definition() -> StudyDefinition {
        let amount = |name: &str, min, max, unit: Option<&str>| Parameter {
            name: name.into(),
            min: Some(min),
            max: Some(max),
            step: Some(0.01),
            unit: unit.map(Into::into),
            ..Default::default()
        };
        let choice = |name: &str, kind, values: &[Value], unit: Option<&str>| Parameter {
            name: name.into(),
            kind,
            values: Some(values.to_vec()),
            unit: unit.map(Into::into),
            ..Default::default()
        };
        StudyDefinition {
            name: "electrolyte".into(),
            parameters: vec![
                amount("ec", 0.0, 0.6, None),
                amount("emc", 0.0, 1.0, None),
                amount("dmc", 0.0, 1.0, None),
                choice(
                    "salt",
                    ParameterType::Categorical,
                    &["LiPF6", "LiFSI", "LiBF4"].map(Value::from),
                    None,
                ),
                amount("molality", 0.1, 2.5, Some("mol/kg")),
                choice(
                    "temperature",
                    ParameterType::Ordinal,
                    &[10.0, 25.0, 40.0].map(Value::from),
                    Some("°C"),
                ),
            ],
            // Warm LiFSI corrodes the aluminium of the cell.
            constraints: Some(vec![
                "ec + emc + dmc == 1".into(),
                "salt != 'LiFSI' or temperature <= 25".into(),
            ]),
            outcomes: vec![Outcome {
                name: "conductivity".into(),
                goal: Some(Goal::Maximize),
                unit: Some("mS/cm".into()),
                ..Default::default()
            }],
            ..Default::default()
        }
    }

    /// Runs one experiment. `None` if the settings are not those of [`Self::definition`].
    pub fn measure(&mut self, params: &Params) -> Option<Numbers> {
        let error: f64 = self.noise.sample(StandardNormal);
        let reading = Electrolyte::from_params(params)?.conductivity() * (1.0 + RELATIVE_NOISE * error);
        Some([("conductivity".to_owned(), (reading * 100.0).round() / 100.0)].into())
    }
}

/// A recipe at a temperature, with its noise-free properties.
#[derive(Clone, Copy, Debug)]
pub struct Electrolyte {
    /// The mass fraction of ethylene carbonate, which splits the salt into ions but is thick.
    pub ec: f64,
    /// The mass fraction of ethyl methyl carbonate. Dimethyl carbonate makes up the rest.
    pub emc: f64,
    pub salt: Salt,
    /// In mol/kg.
    pub molality: f64,
    /// In °C.
    pub temperature: f64,
}

#[derive(Clone, Copy, Debug)]
pub enum Salt {
    LiPf6,
    LiFsi,
    LiBf4,
}

impl Electrolyte {
    pub fn from_params(params: &Params) -> Option<Self> {
        let number = |name| params.get(name).and_then(Value::as_number);
        let salt = match params.get("salt")?.to_string().as_str() {
            "LiPF6" => Salt::LiPf6,
            "LiFSI" => Salt::LiFsi,
            "LiBF4" => Salt::LiBf4,
            _ => return None,
        };
        let (molality, temperature) = (number("molality")?, number("temperature")?);
        Some(Self { ec: number("ec")?, emc: number("emc")?, salt, molality, temperature })
    }

    /// In mPa·s: a logarithmic mixing rule, thickened by the salt, with an Arrhenius law in temperature.
    pub fn viscosity(&self) -> f64 {
        let dmc = 1.0 - self.ec - self.emc;
        let pure = self.ec * 2.6f64.ln() + self.emc * 0.65f64.ln() + dmc * 0.59f64.ln();
        let blending = 0.6 * self.ec * self.ec - 0.7 * self.emc * dmc;
        let thickening = match self.salt {
            Salt::LiPf6 => 0.85,
            Salt::LiFsi => 0.72,
            Salt::LiBf4 => 0.6,
        };
        let salt = self.molality * (thickening + 0.15 * self.molality);
        let activation = 1100.0 + 700.0 * self.ec + 350.0 * self.molality;
        (pure + blending + salt + activation * (1.0 / (self.temperature + 273.15) - 1.0 / 298.15)).exp()
    }

    /// Of a lithium ion, in kJ/mol: Born's term, plus a first shell that prefers EC and that ion pairs disturb.
    pub fn solvation_energy(&self) -> f64 {
        let permittivity =
            (3.0 + 87.0 * self.ec.powf(1.3)) * (298.15 / (self.temperature + 273.15)).powf(1.5);
        let shell = 4.0 * self.ec / (1.0 + 3.0 * self.ec);
        let pairs = (self.molality / (0.6 + 2.5 * self.ec)).powi(2).tanh();
        -330.0 * (1.0 - permittivity.recip()) - 150.0 - 45.0 * shell - 12.0 * self.emc * (1.0 - shell)
            + 70.0 * pairs
    }

    /// In mS/cm, by Walden's rule: free ions over viscosity.
    pub fn conductivity(&self) -> f64 {
        let permittivity = 3.0 + 87.0 * self.ec.powf(1.3);
        let pairing = match self.salt {
            Salt::LiPf6 => 14.0,
            Salt::LiFsi => 12.0,
            Salt::LiBf4 => 70.0,
        };
        let free_share = permittivity / (permittivity + pairing);
        52.0 * self.molality * free_share / self.viscosity()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STANDARD: Electrolyte =
        Electrolyte { ec: 0.3, emc: 0.7, salt: Salt::LiPf6, molality: 1.0, temperature: 25.0 };

    #[test]
    fn a_standard_recipe_has_familiar_properties() {
        assert!((9.0..12.0).contains(&STANDARD.conductivity()), "{}", STANDARD.conductivity());
        assert!((2.5..3.5).contains(&STANDARD.viscosity()), "{}", STANDARD.viscosity());
    }

    #[test]
    fn too_little_or_too_much_of_an_ingredient_conducts_worse() {
        let others = [
            Electrolyte { molality: 0.3, ..STANDARD },
            Electrolyte { molality: 2.0, ..STANDARD },
            Electrolyte { ec: 0.05, ..STANDARD },
            Electrolyte { ec: 0.6, emc: 0.4, ..STANDARD },
        ];
        for other in others {
            assert!(other.conductivity() < STANDARD.conductivity(), "{other:?}");
        }
    }
}
