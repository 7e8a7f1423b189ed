use asktell_api::{
    AskRequest, AskResponse, Best, Correction, Diagnostics, EventPage, HeartbeatRequest, HeartbeatResponse,
    Params, PatchResponse, Posterior, PredictRequest, PredictResponse, Predictions, ResultsRequest,
    ResultsResponse, StudyDefinition, StudyPage, StudyPatch, StudyView, TellRequest, ThresholdRegion, Trial,
    TrialHistory, TrialPage, TrialState,
};
use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;

use crate::{Client, Error};

const LARGEST_PAGE: usize = 1000;

impl Client {
    /// Creates a study, or finds the one that was created with the same definition.
    pub async fn create(&self, definition: &StudyDefinition) -> Result<StudyClient, Error> {
        self.bytes(self.request(Method::POST, &["v1", "studies"]).json(definition)).await?;
        Ok(self.study(&definition.name))
    }

    /// A handle on the study of this name. It sends nothing, so the study may not exist.
    pub fn study(&self, name: &str) -> StudyClient {
        StudyClient { client: self.clone(), name: name.to_owned() }
    }

    /// Every study, or every deleted one.
    pub async fn studies(&self, deleted: bool) -> Result<Vec<StudyView>, Error> {
        let (mut studies, mut after) = (Vec::new(), None);
        loop {
            let request = self.request(Method::GET, &["v1", "studies"]).query(&[("deleted", deleted)]);
            let page: StudyPage = self.json(request.query(&[("after", after)])).await?;
            studies.extend(page.studies);
            after = page.next;
            if after.is_none() {
                return Ok(studies);
            }
        }
    }

    /// Succeeds once the service is ready to take requests.
    pub async fn ready(&self) -> Result<(), Error> {
        self.bytes(self.request(Method::GET, &["readyz"])).await.map(drop)
    }
}

/// The calls on one study.
#[derive(Clone, Debug)]
pub struct StudyClient {
    pub(crate) client: Client,
    name: String,
}

impl StudyClient {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The study as it stands, without its candidates.
    pub async fn get(&self) -> Result<StudyView, Error> {
        self.read(&[]).await
    }

    pub async fn edit(&self, patch: &StudyPatch) -> Result<PatchResponse, Error> {
        self.client.json(self.request(Method::PATCH, &[]).json(patch)).await
    }

    /// Frees the name. The study can be brought back until it is purged.
    pub async fn delete(&self) -> Result<StudyView, Error> {
        self.client.json(self.request(Method::DELETE, &[])).await
    }

    /// Brings back the study of this name that was deleted last.
    pub async fn undelete(&self) -> Result<StudyView, Error> {
        self.client.json(self.request(Method::POST, &["restore"])).await
    }

    pub async fn ask(&self, request: &AskRequest) -> Result<AskResponse, Error> {
        self.client.json(self.request(Method::POST, &["ask"]).json(request)).await
    }

    pub async fn tell(&self, result: &TellRequest) -> Result<Trial, Error> {
        self.client.json(self.request(Method::POST, &["tell"]).json(result)).await
    }

    /// Stores many results, all or none.
    pub async fn results(&self, results: &ResultsRequest) -> Result<ResultsResponse, Error> {
        self.client.json(self.request(Method::POST, &["results"]).json(results)).await
    }

    pub async fn trial(&self, id: i64) -> Result<Trial, Error> {
        self.read(&["trials", &id.to_string()]).await
    }

    /// Replaces or excludes a result. The trial's history keeps the earlier one.
    pub async fn correct(&self, id: i64, correction: &Correction) -> Result<Trial, Error> {
        self.client.json(self.request(Method::PATCH, &["trials", &id.to_string()]).json(correction)).await
    }

    /// Renews a trial's lease and reports its progress.
    pub async fn heartbeat(&self, id: i64, beat: &HeartbeatRequest) -> Result<HeartbeatResponse, Error> {
        self.client
            .json(self.request(Method::POST, &["trials", &id.to_string(), "heartbeat"]).json(beat))
            .await
    }

    /// Every change to a trial.
    pub async fn history(&self, id: i64) -> Result<TrialHistory, Error> {
        self.read(&["trials", &id.to_string(), "history"]).await
    }

    /// A page of the changes since a revision.
    pub async fn events(&self, after: u64) -> Result<EventPage, Error> {
        self.client.json(self.request(Method::GET, &["events"]).query(&[("after", after)])).await
    }

    /// Up to `limit` trials that follow the cursor `after`.
    pub async fn trial_page(
        &self,
        state: Option<TrialState>,
        after: Option<i64>,
        limit: usize,
    ) -> Result<TrialPage, Error> {
        let request = self.request(Method::GET, &["trials"]);
        let request =
            request.query(&[("state", state)]).query(&[("after", after)]).query(&[("limit", limit)]);
        self.client.json(request).await
    }

    /// Every trial, or every one in `state`.
    pub async fn trials(&self, state: Option<TrialState>) -> Result<Vec<Trial>, Error> {
        let (mut trials, mut after) = (Vec::new(), None);
        loop {
            let page = self.trial_page(state, after, LARGEST_PAGE).await?;
            trials.extend(page.trials);
            after = page.next;
            if after.is_none() {
                return Ok(trials);
            }
        }
    }

    pub async fn best(&self) -> Result<Best, Error> {
        self.read(&["best"]).await
    }

    /// Checks of the model, and what they mean.
    pub async fn diagnostics(&self) -> Result<Diagnostics, Error> {
        self.read(&["diagnostics"]).await
    }

    /// For a study with a `log_likelihood` outcome.
    pub async fn posterior(&self) -> Result<Posterior, Error> {
        self.read(&["posterior"]).await
    }

    /// For a study with a `threshold` outcome.
    pub async fn region(&self) -> Result<ThresholdRegion, Error> {
        self.read(&["region"]).await
    }

    pub async fn predict(&self, points: Vec<Params>) -> Result<Vec<Predictions>, Error> {
        let request = self.request(Method::POST, &["predict"]).json(&PredictRequest { points });
        Ok(self.client.json::<PredictResponse>(request).await?.predictions)
    }

    async fn read<T: DeserializeOwned>(&self, tail: &[&str]) -> Result<T, Error> {
        self.client.json(self.request(Method::GET, tail)).await
    }

    pub(crate) fn request(&self, method: Method, tail: &[&str]) -> RequestBuilder {
        self.client.request(method, &[&["v1", "studies", &self.name], tail].concat())
    }
}
