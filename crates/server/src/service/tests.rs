//! What no request can bring about on purpose: panics, exact interleavings, and the passing of weeks.

use std::time::Duration;

use asktell_api::{AskRequest, AskStatus, EventType, TellRequest, Trial, from_value};
use asktell_testkit::{Postgres, Scratch};
use serde_json::json;

use super::draft::Draft;
use super::writer::Weight;
use super::*;

/// Runs the test on each database, with a study named `line`.
async fn on_both_databases(test: impl AsyncFn(&Service)) {
    let folder = Scratch::create();
    let sqlite = format!("sqlite://{}", folder.path().join("asktell.db").display());
    for url in [Some(sqlite), Postgres::shared().map(Postgres::new_database)].into_iter().flatten() {
        let service =
            Service::new(Store::open(&url).await.unwrap(), &Config { threads: 1, ..Config::default() })
                .unwrap();
        let definition = json!({
            "name": "line",
            "parameters": [{"name": "x", "type": "float", "min": 0, "max": 1}],
            "outcomes": [{"name": "y", "goal": "minimize"}],
        });
        service.create(&Caller::default(), from_value(definition).unwrap()).await.unwrap();
        test(&service).await;
        service.close().await;
    }
}

fn result(x: f64) -> TellRequest {
    from_value(json!({"params": {"x": x}, "outcomes": {"y": x}})).unwrap()
}

#[tokio::test]
async fn a_panic_on_the_pool_fails_one_request() {
    on_both_databases(async |service| {
        let caller = Caller::default();
        let (panicked, asked) = tokio::join!(
            service.analyze::<()>("line", |_, _| panic!("planted")),
            service.ask("line", &caller, AskRequest::default()),
        );
        assert_eq!(panicked.unwrap_err().problem().status, 500);
        assert_eq!(asked.unwrap().trials.len(), 1);
        assert_eq!(service.ask("line", &caller, AskRequest::default()).await.unwrap().trials[0].number, 2);
    })
    .await;
}

#[tokio::test]
async fn a_panic_in_a_write_spares_the_rest_of_its_group() {
    on_both_databases(async |service| {
        let caller = Caller::default();
        let half_done = |draft: &mut Draft| -> Result<()> {
            draft.put(Trial::default(), Some(EventType::Told));
            panic!("planted")
        };
        let (first, panicked, second) = tokio::join!(
            service.tell("line", &caller, result(0.1)),
            service.write("line", &caller, None, Weight::Light, half_done),
            service.tell("line", &caller, result(0.2)),
        );
        assert!(matches!(panicked, Err(Error::Internal)));
        assert_eq!((first.unwrap().number, second.unwrap().number), (1, 2));
        let study = service.study("line").await.unwrap();
        assert_eq!((study.trial_count, study.revision), (2, 3));
        assert_eq!(service.store.events(study.id, 0, 10).await.unwrap().len(), 3);
    })
    .await;
}

#[tokio::test]
async fn a_result_that_comes_while_an_ask_is_computed_uses_up_its_budget() {
    on_both_databases(async |service| {
        let caller = Caller::default();
        for (field, budget, given) in [("max_trials", 4, 3), ("max_cost", 16, 2)] {
            let definition = json!({
                "name": field,
                "parameters": [{"name": "x", "type": "float", "min": 0, "max": 1}],
                "outcomes": [{"name": "y", "goal": "minimize"}],
                "strategy": {"type": "random"},
                "cost": "3 + x / 10",
                field: budget,
            });
            service.create(&caller, from_value(definition).unwrap()).await.unwrap();
            // The study's one thread is held, so the ask reads the study and then waits.
            let (release, released) = std::sync::mpsc::channel::<()>();
            let (started, has_started) = tokio::sync::watch::channel(false);
            let is_held = async || drop(has_started.clone().wait_for(|started| *started).await);
            let hold = service.analyze(field, move |_, _| (started.send(true), released.recv()));
            let ask = async {
                is_held().await;
                service.ask(field, &caller, AskRequest { count: Some(4), ..AskRequest::default() }).await
            };
            let tell = async {
                is_held().await;
                while service.jobs().1 == 0 {
                    tokio::time::sleep(Duration::from_millis(1)).await;
                }
                service.tell(field, &caller, TellRequest { cost: Some(8.0), ..result(0.5) }).await.unwrap();
                drop(release);
            };
            let asked = tokio::join!(hold, ask, tell).1.unwrap();
            assert_eq!((asked.trials.len(), asked.status), (given, AskStatus::BudgetSpent), "{field}");
        }
    })
    .await;
}

#[tokio::test]
async fn a_purge_leaves_no_events_or_answers_behind() {
    on_both_databases(async |service| {
        let caller = Caller { key: Some("key".to_owned()), ..Caller::default() };
        service.tell("line", &caller, result(0.5)).await.unwrap();
        let id = service.delete("line", &Caller::default()).await.unwrap().id;
        let kept = async || {
            let store = &service.store;
            (store.events(id, 0, 10).await.unwrap().len(), store.replies(id, &["key"]).await.unwrap().len())
        };
        assert_eq!(kept().await, (3, 1));
        service.purge("line", &Caller::default()).await.unwrap();
        assert_eq!(kept().await, (0, 0));
    })
    .await;
}

#[tokio::test]
async fn only_old_idempotency_records_are_dropped() {
    on_both_databases(async |service| {
        let caller = Caller { key: Some("key".to_owned()), ..Caller::default() };
        let tell = async || service.tell("line", &caller, result(0.5)).await.unwrap().number;
        assert_eq!(tell().await, 1);
        assert_eq!(service.store.forget_replies(Duration::from_secs(3600)).await.unwrap(), 0);
        assert_eq!(tell().await, 1);
        assert_eq!(service.store.forget_replies(Duration::ZERO).await.unwrap(), 1);
        assert_eq!(tell().await, 2);
    })
    .await;
}
