//! A study at a glance.

use asktell_api::{Diagnostics, FindingLevel, FindingType, Goal, Outcome, Trial, TrialState};
use asktell_engine::{Fit, Optimizer, Recommendation, Spending};
use asktell_store::TokenRole;
use indexmap::IndexMap;
use maud::{Markup, html};
use serde_json::json;

use super::figures::{Column, Shown};
use super::format::{count, counted, prediction, prose, short, time};
use super::inference::{self, Inference};
use super::maps::Centre;
use super::parts::{self, card, chart, recipe, scrolling, tile};
use super::study::{Study, Tab};
use super::{Page, costs};

const MOST_POINTS: usize = 1500;
const MOST_PROGRESS_CHARTS: usize = 4;
const MOST_ROWS: usize = 12;

struct Analysis {
    recommendation: Recommendation,
    diagnostics: Diagnostics,
    /// For each outcome, the trials that set a record.
    improvements: Vec<Vec<u64>>,
    inference: Inference,
    spending: Option<Spending>,
}

impl Analysis {
    fn new(optimizer: &Optimizer, fit: &Fit, mapped: Option<(usize, Centre)>) -> Self {
        let outcomes = optimizer.study().definition().outcomes.len();
        let mut recommendation = optimizer.best(fit);
        // A person reads this interval, so it is worth the time that `predict` takes to widen it.
        if let Some(optimum) = &mut recommendation.best.predicted
            && let Ok(mut reply) = optimizer.predict(fit, std::slice::from_ref(&optimum.params))
        {
            optimum.outcomes = reply.predictions.remove(0);
        }
        Self {
            recommendation,
            diagnostics: optimizer.diagnostics(fit),
            improvements: (0..outcomes).map(|outcome| optimizer.improvements(outcome)).collect(),
            inference: Inference::new(optimizer, fit, mapped),
            spending: optimizer.spending(),
        }
    }
}

pub(super) async fn page(study: Study) -> Page {
    let has_results = study.all().any(|trial| !trial.outcomes.is_empty());
    let mapped = inference::mapped(&study);
    let analyze = move |optimizer: &Optimizer, fit: &Fit| Analysis::new(optimizer, fit, mapped);
    let analysis = if has_results { study.analyze(analyze).await? } else { None };
    let content = move |study: &Study| {
        html! {
            (tiles(study, analysis.as_ref()))
            @if let Some(analysis) = &analysis { (results(study, analysis)) } @else { (welcome(study)) }
            .columns #activity { (running(study)) (workers(study)) }
        }
    };
    study.render(Tab::Overview, content).await
}

fn objectives(study: &Study) -> Vec<&Outcome> {
    let is_objective =
        |outcome: &&Outcome| matches!(outcome.goal, Some(Goal::Minimize | Goal::Maximize | Goal::Target));
    study.outcomes().iter().filter(is_objective).collect()
}

fn tiles(study: &Study, analysis: Option<&Analysis>) -> Markup {
    use TrialState::{Completed, Expired, Failed, Infeasible, Measuring, Running, Stopped};
    let in_state = |state: &TrialState| study.view.states.get(state).copied().unwrap_or(0);
    let total = |states: &[TrialState]| html! { (count(states.iter().map(in_state).sum::<u64>())) };
    let breakdown = |states: &[TrialState]| {
        let present = states.iter().filter(|state| in_state(state) > 0);
        html! { (present.map(|state| format!("{} {state}", count(in_state(state)))).collect::<Vec<_>>().join(", ")) }
    };
    let best = analysis.map_or(&[][..], |analysis| &analysis.recommendation.numbers);
    let first = best.first().and_then(|number| study.trial(*number));
    let lost = [Failed, Infeasible, Stopped, Expired];
    html! {
        dl.tiles #tiles {
            @match (&objectives(study)[..], first) {
                ([objective], Some(trial)) => (tile(
                    &format!("Best {}", objective.name),
                    html! {
                        @if let Some(value) = trial.outcomes.get(&objective.name) { (short(*value)) }
                        @if let Some(unit) = &objective.unit { " " small { (unit) } }
                    },
                    html! { "in trial " (study.link(trial)) },
                )),
                ([_, _, ..], Some(_)) => (tile("Pareto front", html! { (count(best.len())) }, html! { "best trade-offs" })),
                _ => {}
            }
            @if let Some(analysis) = analysis { (analysis.inference.tiles()) }
            (tile("Completed", total(&[Completed]), html! {
                @if let Some(budget) = study.view.definition.max_trials { "of a budget of " (count(budget)) }
                @else { "last change " (time(study.view.updated_at)) }
            }))
            (costs::tile(study, analysis.and_then(|analysis| analysis.spending.as_ref())))
            (tile("Awaiting results", total(&[Running, Measuring]), breakdown(&[Running, Measuring])))
            (tile("Unsuccessful", total(&lost), breakdown(&lost)))
        }
    }
}

fn welcome(study: &Study) -> Markup {
    html! {
        .card.empty #welcome {
            h2 { "No results yet" }
            p { "Ask for experiments, run them, and enter what you measured. Past runs count too." }
            @if study.may(TokenRole::Worker) { a.button.primary href=(study.page("/run")) { "Run experiments" } }
            p.muted { "Robots and scripts call " code { "POST " (study.call("/ask")) } "." }
        }
    }
}

fn results(study: &Study, analysis: &Analysis) -> Markup {
    let is_brief = |finding: &&asktell_api::Finding| {
        use FindingType::{Accuracy, Outlook, TooFewResults};
        finding.level == FindingLevel::Warning || matches!(finding.kind, Accuracy | Outlook | TooFewResults)
    };
    let aimed =
        study.outcomes().iter().zip(&analysis.improvements).filter(|(outcome, _)| outcome.goal.is_some());
    let mut charts = aimed
        .take(MOST_PROGRESS_CHARTS)
        .enumerate()
        .map(|(place, (outcome, improvements))| progress(study, place, outcome, improvements));
    html! {
        (analysis.inference.cards(study))
        @match objectives(study)[..] {
            [] => {}
            [_] => .columns.lead #lead { @if let Some(chart) = charts.next() { (chart) } (best(study, &analysis.recommendation)) },
            ref several => (front(study, several, &analysis.recommendation)),
        }
        .columns #charts { @for chart in charts { (chart) } (costs::by_fidelity(study, analysis.spending.as_ref())) }
        (card("findings", "What the model says", "", html! {
            (parts::findings(analysis.diagnostics.findings.iter().filter(is_brief).take(6)))
            a href=(study.page("/model")) { "All checks of the model" }
        }))
    }
}

fn progress(study: &Study, place: usize, outcome: &Outcome, improvements: &[u64]) -> Markup {
    let shown =
        Shown::new(study, outcome, MOST_POINTS, &improvements.iter().rev().copied().collect::<Vec<_>>());
    let figure =
        json!({"points": shown.points(improvements), "y": Column::of_outcome(outcome, &shown.trials)});
    let title = match improvements {
        [] => format!("Results for {}", outcome.name),
        _ => format!("Progress of {}", outcome.name),
    };
    card(
        &format!("progress-{place}"),
        &title,
        &shown.hint("Choose a point to open its trial."),
        chart("progress", &title, figure),
    )
}

fn best(study: &Study, recommendation: &Recommendation) -> Markup {
    let trial = recommendation.numbers.first().and_then(|number| study.trial(*number));
    let optimum = recommendation.best.predicted.as_ref();
    let content = html! {
        p.hint { (prose(&recommendation.best.reason)) }
        @if let Some(trial) = trial {
            @if let Some(candidate) = &trial.candidate { p { "Candidate " strong { (candidate) } } }
            (recipe(study, &trial.params))
            dl.recipe.measured {
                @for outcome in study.outcomes() {
                    @if let Some(value) = trial.outcomes.get(&outcome.name) {
                        div { dt { (outcome.name) } dd { (short(*value)) " " span.muted { (outcome.unit.as_deref().unwrap_or_default()) } } }
                    }
                }
            }
        }
        @if let Some(optimum) = optimum.filter(|optimum| trial.is_none_or(|trial| trial.params != optimum.params)) {
            details #optimum {
                summary { "The model’s best guess" }
                (recipe(study, &optimum.params))
                dl.recipe.measured { @for (name, predicted) in &optimum.outcomes { div { dt { (name) } dd { (prediction(predicted)) } } } }
            }
        }
    };
    card("best", "Best recipe", "", content)
}

fn front(study: &Study, objectives: &[&Outcome], recommendation: &Recommendation) -> Markup {
    let numbers = &recommendation.numbers;
    let shown = Shown::new(study, objectives[0], MOST_POINTS, numbers);
    let axes: Vec<_> =
        objectives.iter().take(3).map(|outcome| Column::of_outcome(outcome, &shown.trials)).collect();
    let hint = shown.hint("No other trial beats a highlighted one in every objective.");
    let figure = json!({"points": shown.points(numbers), "axes": axes});
    let table = html! {
        table {
            thead { tr { th { "Trial" } @for (_, title) in parts::columns(study) { th { (title) } } } }
            tbody {
                @for trial in numbers.iter().take(200).filter_map(|number| study.trial(*number)) {
                    tr { th scope="row" { (study.link(trial)) } (parts::cells(study, trial)) }
                }
            }
        }
    };
    html! {
        .columns #lead {
            (card("front", "Pareto front", &hint, chart("front", "The trials by their objectives", figure)))
            (card("best", "Best trade-offs", "", html! {
                p.hint { (prose(&recommendation.best.reason)) }
                .tall { (scrolling("Best trade-offs", table)) }
            }))
        }
    }
}

fn running(study: &Study) -> Markup {
    let pending: Vec<&Trial> = study.all().filter(|trial| trial.state.is_pending()).collect();
    let aim = &study.outcomes()[parts::chosen_outcome(study, None)].name;
    let table = html! {
        table {
            thead { tr { th { "Trial" } th { "State" } th { "Worker" } th { "Started" } th { "Expected " (aim) } } }
            tbody {
                @for trial in pending.iter().take(MOST_ROWS) {
                    tr id={ "running-" (trial.id) } {
                        th scope="row" { (study.link(trial)) }
                        td { (parts::state(trial)) @if let Some(last) = trial.progress.last() { " step " (short(last.step)) } }
                        td.clipped { (trial.worker.as_deref().unwrap_or("–")) }
                        td { (time(trial.created_at)) }
                        td { @if let Some(expected) = trial.predicted.as_ref().and_then(|all| all.get(aim)) { (prediction(expected)) } @else { "–" } }
                    }
                }
            }
        }
    };
    html! {
        @if !pending.is_empty() {
            (card("running", "Running", "", html! {
                (scrolling("Running trials", table))
                p { a href=(study.page("/run")) { "Settings and results of " (counted(pending.len(), "trial")) } }
            }))
        }
    }
}

fn workers(study: &Study) -> Markup {
    let mut workers = IndexMap::<&str, Vec<&Trial>>::new();
    for trial in study.all().rev() {
        trial.worker.iter().for_each(|worker| workers.entry(worker).or_default().push(trial));
    }
    let table = html! {
        table {
            thead { tr { th { "Worker" } th { "Running" } th { "Completed" } th { "Failed or expired" } th { "Last active" } } }
            tbody {
                @for (worker, trials) in workers.iter().take(MOST_ROWS) {
                    @let among = |states: &[TrialState]| count(trials.iter().filter(|trial| states.contains(&trial.state)).count());
                    tr {
                        th.clipped scope="row" { (worker) }
                        td { (among(&[TrialState::Running])) }
                        td { (among(&[TrialState::Completed])) }
                        td { (among(&[TrialState::Failed, TrialState::Expired])) }
                        td { @if let Some(at) = trials.iter().map(|trial| trial.updated_at).max() { (time(at)) } }
                    }
                }
            }
        }
    };
    let hint = if workers.len() > MOST_ROWS {
        format!("The latest {MOST_ROWS} of {}.", count(workers.len()))
    } else {
        String::new()
    };
    html! { @if !workers.is_empty() { (card("workers", "Workers", &hint, scrolling("Workers", table))) } }
}
