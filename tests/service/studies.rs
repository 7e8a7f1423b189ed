use futures_util::future::join_all;

use super::*;

on_both_databases!(creating_is_repeatable_and_listing_pages, deletion_frees_the_name_and_can_be_undone);

async fn creating_is_repeatable_and_listing_pages(database: Database) {
    let server = Server::start(&database).await;
    let mut definition = plane("Zelle Nr. 5 – 電池", "random");
    definition.as_object_mut().unwrap().remove("seed");
    let racers = join_all((0..8).map(|_| server.post("/v1/studies", definition.clone()))).await;
    let mut statuses: Vec<_> = racers.iter().map(|reply| reply.status).collect();
    statuses.sort();
    assert_eq!(statuses, [200, 200, 200, 200, 200, 200, 200, 201]);
    assert!(racers[0].json["definition"]["seed"].is_u64(), "a seed is drawn");
    assert!(racers.iter().all(|reply| reply.json == racers[0].json));

    server.patch("/v1/studies/Zelle Nr. 5 – 電池", json!({"max_trials": 5})).await.expect(200);
    let again = server.post("/v1/studies", definition.clone()).await.expect(200);
    assert_eq!(again["definition"]["max_trials"], 5, "the edit stays");
    definition["max_trials"] = json!(5);
    refused(server.post("/v1/studies", definition).await, 409, "name_taken");

    Study::create(&server, plane("second", "random")).await;
    let third = Study::create(&server, plane("third", "random")).await;
    third.import(bowl_results(2)).await;
    third.next().await;
    let page = server.get("/v1/studies?limit=2").await.expect(200);
    assert_eq!(each(list(&page["studies"]), "name"), json!(["Zelle Nr. 5 – 電池", "second"]));
    let rest = server.get(&format!("/v1/studies?limit=2&after={}", page["next"])).await.expect(200);
    assert_eq!(rest, json!({"studies": [third.view().await], "next": null}));
    assert_eq!(rest["studies"][0]["states"], json!({"completed": 2, "running": 1}));
}

async fn deletion_frees_the_name_and_can_be_undone(database: Database) {
    let (server, study) = start(&database, json!({})).await;
    let elsewhere = Server::start(&database).await;
    let old = study.on(&elsewhere).next().await;
    let deleted = server.delete(&study.path).await.expect(200);
    refused(study.get("").await, 404, "study_not_found");
    assert_eq!(server.get("/v1/studies").await.json["studies"], json!([]));
    assert_eq!(server.get("/v1/studies?deleted=true").await.json["studies"], json!([deleted]));

    // The other replica still has the deleted study in its cache.
    Study::create(&server, plane("plane", "sobol")).await;
    let new = study.next().await;
    assert!(new["number"] == old["number"] && new["id"] != old["id"]);
    let late = json!({"trial": old["id"], "outcomes": {"loss": 1}});
    refused(study.on(&elsewhere).post("/tell", late.clone()).await, 404, "trial_not_found");
    refused(study.post("/restore", json!({})).await, 409, "name_taken");

    server.delete(&study.path).await.expect(200);
    study.post("/restore", json!({"id": deleted["id"]})).await.expect(200);
    assert_eq!(study.on(&elsewhere).tell(late).await["state"], "completed");
    assert_eq!(study.post("/purge", json!({})).await.expect(200), json!({"purged": 1}));
    assert_eq!(each(&study.trials().await, "id"), json!([old["id"]]), "the live study is not purged");

    server.delete(&study.path).await.expect(200);
    study.post("/purge", json!({})).await.expect(200);
    refused(study.post("/restore", json!({})).await, 404, "study_not_found");
    let newest = Study::create(&server, plane("plane", "random")).await.next().await;
    assert!(number(&newest["id"]) > number(&new["id"]), "ids are not reused even after a purge");
}
