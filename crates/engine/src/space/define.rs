//! Checks the parameters of a definition and turns them into axes.

use std::sync::Arc;

use asktell_api::{FieldProblem, Parameter, ParameterType, Value};
use indexmap::{IndexMap, IndexSet};

use super::architecture::Architecture;
use super::axis::{Axis, Choices, Domain};
use super::described::{Sets, describe_graphs, for_each_value};
use super::descriptors::Descriptors;
use super::scale::Scale;

const MAX_PARAMETERS: usize = 500;
const MAX_VALUES: usize = 100_000;
const MAX_DESCRIPTOR_NUMBERS: usize = 2_000_000;
const MAX_WHEN_VALUES: usize = 1_000;
/// Products of a few such numbers still fit in a double.
pub(super) const MAX_MAGNITUDE: f64 = 1e100;
/// Whole numbers, and counts of steps, stay exact up to here.
const MAX_WHOLE: f64 = 1e15;

/// The axes, and an order in which each comes after those that its `when` names.
pub(super) fn axes(parameters: &[Parameter]) -> Result<(Vec<Axis>, Vec<usize>), Vec<FieldProblem>> {
    if !(1..=MAX_PARAMETERS).contains(&parameters.len()) {
        let message = format!("give between 1 and {MAX_PARAMETERS} parameters, not {}", parameters.len());
        return Err(vec![FieldProblem::new("parameters", message)]);
    }
    let mut faults: Vec<Faults> = parameters.iter().map(|_| Faults::default()).collect();
    let mut names = IndexSet::new();
    let mut axes: Vec<Option<Axis>> = Vec::new();
    for (parameter, faults) in parameters.iter().zip(&mut faults) {
        check_name(&parameter.name, faults);
        if !names.insert(&parameter.name) {
            faults.add("name", format!("`{}` names two parameters; rename one", parameter.name));
        }
        let context = parameter.context == Some(true);
        let axis = |domain| Axis {
            name: parameter.name.clone(),
            domain,
            when: Vec::new(),
            context,
            is_parent: false,
        };
        axes.push(domain(parameter, faults).map(axis));
    }
    for (index, faults) in faults.iter_mut().enumerate() {
        let when = conditions(&parameters[index], parameters, &axes, faults);
        if let Some(axis) = &mut axes[index] {
            axis.when = when;
        }
    }
    let problems: Vec<_> = (faults.into_iter().enumerate())
        .flat_map(|(index, faults)| {
            faults.0.into_iter().map(move |problem| problem.under(&format!("parameters[{index}]")))
        })
        .collect();
    if !problems.is_empty() {
        return Err(problems);
    }
    let mut axes: Vec<Axis> = axes.into_iter().flatten().collect();
    let parents: Vec<usize> = axes.iter().flat_map(|axis| &axis.when).map(|(parent, _)| *parent).collect();
    parents.into_iter().for_each(|parent| axes[parent].is_parent = true);
    parents_first(&axes).map(|order| (axes, order))
}

/// The problems of one parameter.
#[derive(Default)]
pub(super) struct Faults(Vec<FieldProblem>);

impl Faults {
    pub fn add(&mut self, field: impl Into<String>, message: impl Into<String>) {
        self.0.push(FieldProblem::new(field, message));
    }

    /// Notes the fault unless the condition holds, and says whether it does.
    pub fn require(&mut self, holds: bool, field: &str, message: impl Into<String>) -> bool {
        if !holds {
            self.add(field, message);
        }
        holds
    }

    /// The value, or else notes the error.
    pub fn check<T>(&mut self, field: &str, result: Result<T, String>) -> Option<T> {
        result.map_err(|message| self.add(field, message)).ok()
    }
}

fn check_name(name: &str, faults: &mut Faults) {
    if let Some(fault) = crate::names::fault(name) {
        faults.add("name", fault);
    } else if name.contains('`') {
        faults.add("name", "a name cannot hold a backtick, which quotes it in constraints; remove it");
    }
}

fn domain(parameter: &Parameter, faults: &mut Faults) -> Option<Domain> {
    let listed = matches!(parameter.kind, ParameterType::Ordinal | ParameterType::Categorical);
    let is_network = parameter.kind == ParameterType::Architecture;
    let numeric_fields = [
        ("min", parameter.min.is_some()),
        ("max", parameter.max.is_some()),
        ("step", parameter.step.is_some()),
        ("log", parameter.log == Some(true)),
    ];
    for (field, given) in numeric_fields {
        faults.require(
            !((listed || is_network) && given),
            field,
            "only a `float` or an `int` has this; leave it out",
        );
    }
    let remedy = "only an `ordinal` or a `categorical` has `values`; change the type or leave them out";
    faults.require(listed || parameter.values.is_none(), "values", remedy);
    check_descriptions(parameter, faults)?;
    check_network_fields(parameter, is_network, faults);
    match parameter.kind {
        ParameterType::Architecture => Architecture::define(parameter, faults).map(Domain::Networks),
        _ if listed => choices(parameter, faults),
        _ => range(parameter, faults).map(Domain::Numbers),
    }
}

/// A categorical may be described in one way. `None` if there are faults, as describing it can take seconds.
fn check_descriptions(parameter: &Parameter, faults: &mut Faults) -> Option<()> {
    let (graphs, samples) = (parameter.graphs.is_some(), parameter.samples.is_some());
    let ways = [("descriptors", parameter.descriptors.is_some()), ("graphs", graphs), ("samples", samples)];
    let earlier = faults.0.len();
    for (count, (field, _)) in ways.into_iter().filter(|(_, is_given)| *is_given).enumerate() {
        let remedy = format!("only a `categorical` has {field}; leave them out");
        faults.require(parameter.kind == ParameterType::Categorical, field, remedy);
        faults.require(count == 0, field, "give only one of `descriptors`, `graphs` and `samples`");
    }
    faults.require(graphs || parameter.label_costs.is_none(), "label_costs", "needs `graphs`; leave it out");
    faults.require(samples || parameter.divergence.is_none(), "divergence", "needs `samples`; leave it out");
    let is_structured = graphs || samples || parameter.kind == ParameterType::Architecture;
    let remedy =
        "an architecture, or a category with `graphs` or `samples`, cannot be a fidelity; leave it out";
    faults.require(!is_structured || parameter.fidelity.is_none(), "fidelity", remedy);
    (!is_structured || faults.0.len() == earlier).then_some(())
}

fn check_network_fields(parameter: &Parameter, is_network: bool, faults: &mut Faults) {
    let fields = [
        ("family", parameter.family.is_some()),
        ("labels", parameter.labels.is_some()),
        ("decision", parameter.decision.is_some()),
        ("min_layers", parameter.min_layers.is_some()),
        ("max_layers", parameter.max_layers.is_some()),
        ("max_edges", parameter.max_edges.is_some()),
        ("max_in_degree", parameter.max_in_degree.is_some()),
        ("min_units", parameter.min_units.is_some()),
        ("max_units", parameter.max_units.is_some()),
        ("max_halvings", parameter.max_halvings.is_some()),
    ];
    for (field, is_given) in fields {
        faults.require(is_network || !is_given, field, "only an `architecture` has this; leave it out");
    }
}

fn range(parameter: &Parameter, faults: &mut Faults) -> Option<Scale> {
    let whole = parameter.kind == ParameterType::Int;
    let mut number = |field: &str, given: Option<f64>| {
        let fault = match given {
            None => format!("a `float` or an `int` needs `{field}`; add it"),
            Some(number) if whole && (number.fract() != 0.0 || number.abs() > MAX_WHOLE) => {
                format!("an `int` needs a whole number within ±{MAX_WHOLE:e}; round it, or use `float`")
            }
            Some(number)
                if number == 0.0 || (1.0 / MAX_MAGNITUDE..=MAX_MAGNITUDE).contains(&number.abs()) =>
            {
                return Some(number + 0.0);
            }
            Some(_) => format!("give 0, or a number of size {:e} to {MAX_MAGNITUDE:e}", 1e-100),
        };
        faults.add(field, fault);
        None
    };
    let (min, max) = (number("min", parameter.min), number("max", parameter.max));
    let step = parameter.step.or(whole.then_some(1.0)).map(|step| number("step", Some(step)));
    let (min, max, log) = (min?, max?, parameter.log == Some(true));
    let (low, high) = (Value::Number(min), Value::Number(max));
    let ordered =
        faults.require(min <= max, "min", format!("`min` ({low}) is above `max` ({high}); swap them"));
    let remedy = format!("a log scale needs `min` above zero, not {low}; raise it or leave out `log`");
    if !(faults.require(!log || min > 0.0, "min", remedy) && ordered) {
        return None;
    }
    let Some(step) = step else { return Some(Scale::continuous(min, max, log)) };
    let step = step?;
    let fault = if step <= 0.0 {
        "give a `step` above zero, or leave it out"
    } else if min < max && step > (max - min) * (1.0 + 1e-9) {
        "`step` is wider than the range, which leaves only `min`; make it smaller"
    } else if min.abs().max(max.abs()) / step > MAX_WHOLE {
        "`step` is too fine to tell values apart; make it larger or leave it out"
    } else {
        return Some(Scale::stepped(min, max, step, log));
    };
    faults.add("step", fault);
    None
}

fn choices(parameter: &Parameter, faults: &mut Faults) -> Option<Domain> {
    let given = parameter.values.as_deref().unwrap_or_default();
    let remedy = format!("list between 1 and {MAX_VALUES} choices in `values`");
    faults.require((1..=MAX_VALUES).contains(&given.len()), "values", remedy).then_some(())?;
    let mut values = IndexMap::new();
    for (index, value) in given.iter().enumerate() {
        let value = value.as_number().map_or_else(|| value.clone(), |number| Value::Number(number + 0.0));
        let key = value.to_string();
        let fault = if value.as_number().is_some_and(|number| number.is_nan() || number.abs() > MAX_MAGNITUDE)
        {
            format!("give a number within ±{MAX_MAGNITUDE:e}")
        } else if matches!(value, Value::Graph(_)) {
            "a choice is a name; give its graph under that name in `graphs`".to_owned()
        } else if key.is_empty() {
            "an empty choice would be a blank cell in a table; name it, as in `none`".to_owned()
        } else if values.insert(key.clone(), value).is_some() {
            format!("`{key}` is listed twice; remove one")
        } else {
            continue;
        };
        faults.add(format!("values[{index}]"), fault);
        return None;
    }
    let ordered = parameter.kind == ParameterType::Ordinal;
    let numbers: Option<Vec<f64>> = values.values().map(Value::as_number).collect();
    if let Some(numbers) =
        numbers.filter(|numbers| ordered && (numbers.is_sorted() || numbers.iter().rev().is_sorted()))
    {
        return Some(Domain::Numbers(Scale::listed(numbers)));
    }
    let (descriptors, sets) = if let Some(graphs) = &parameter.graphs {
        (describe_graphs(graphs, parameter.label_costs.as_ref(), &values, faults), None)
    } else if let Some(samples) = &parameter.samples {
        Sets::describe(samples, parameter.divergence.as_ref(), &values, faults).unzip()
    } else {
        (parameter.descriptors.as_ref().and_then(|given| descriptors(given, &values, faults)), None)
    };
    Some(Domain::Choices(Choices { values, ordered, descriptors, sets: sets.map(Arc::new) }))
}

fn descriptors(
    given: &IndexMap<String, Vec<f64>>,
    values: &IndexMap<String, Value>,
    faults: &mut Faults,
) -> Option<Descriptors> {
    let described = for_each_value("descriptors", given, values, faults)?;
    let width = given.first().map_or(0, |(_, row)| row.len());
    let remedy = format!("give at most {MAX_DESCRIPTOR_NUMBERS} numbers in all");
    faults.require(width * values.len() <= MAX_DESCRIPTOR_NUMBERS, "descriptors", remedy).then_some(())?;
    let mut rows = Vec::new();
    for (name, row) in described {
        let fault = match row {
            _ if row.is_empty() => "give at least one number".to_owned(),
            _ if row.len() != width => {
                format!("give {width} numbers like the first, not {}", row.len())
            }
            _ if !row.iter().all(|number| number.abs() <= MAX_MAGNITUDE) => {
                format!("give numbers within ±{MAX_MAGNITUDE:e}")
            }
            _ => {
                rows.push(row.as_slice());
                continue;
            }
        };
        faults.add(format!("descriptors.{name}"), fault);
        return None;
    }
    Some(Descriptors::new(&rows))
}

fn conditions(
    parameter: &Parameter,
    parameters: &[Parameter],
    axes: &[Option<Axis>],
    faults: &mut Faults,
) -> Vec<(usize, Vec<super::Coordinate>)> {
    let mut when = Vec::new();
    for (name, values) in parameter.when.iter().flatten().take(MAX_PARAMETERS) {
        let path = format!("when.{name}");
        let Some(parent) = parameters.iter().position(|other| other.name == *name) else {
            let known = parameters.iter().map(|other| other.name.as_str());
            faults.0.push(FieldProblem::unknown(path, "parameter", name, known));
            break;
        };
        let Some(axis) = &axes[parent] else { continue };
        if axis.levels().is_none() {
            let kind = if axis.architecture().is_some() { "an architecture" } else { "continuous" };
            faults.add(path, format!("`{name}` is {kind}; depend on a parameter with steps or `values`"));
        } else if !(1..=MAX_WHEN_VALUES).contains(&values.len()) {
            faults.add(path, format!("list between 1 and {MAX_WHEN_VALUES} values of `{name}`"));
        } else {
            match values.iter().map(|value| axis.read_allowed(value)).collect() {
                Ok(coordinates) => when.push((parent, coordinates)),
                Err(message) => faults.add(path, message),
            }
        }
    }
    when
}

fn parents_first(axes: &[Axis]) -> Result<Vec<usize>, Vec<FieldProblem>> {
    let mut order = IndexSet::new();
    loop {
        let placed = order.len();
        for (index, axis) in axes.iter().enumerate() {
            if axis.when.iter().all(|(parent, _)| order.contains(parent)) {
                order.insert(index);
            }
        }
        let Some(stuck) = (0..axes.len()).find(|index| !order.contains(index)) else {
            return Ok(order.into_iter().collect());
        };
        if order.len() == placed {
            let message = "these conditions lead in a circle; make one of the parameters unconditional";
            return Err(vec![FieldProblem::new(format!("parameters[{stuck}].when"), message)]);
        }
    }
}
