use asktell_api::{
    AskRequest, AskResponse, Best, Params, PredictRequest, PredictResponse, Predictions, ResultsRequest,
    ResultsResponse, StudyDefinition, TellRequest, Trial, TrialPage, TrialState,
};
use reqwest::{Method, RequestBuilder};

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

    /// Succeeds once the service is ready to take requests.
    pub async fn ready(&self) -> Result<(), Error> {
        self.bytes(self.request(Method::GET, &["readyz"])).await.map(drop)
    }
}

/// The calls on one study.
#[derive(Clone, Debug)]
pub struct StudyClient {
    client: Client,
    name: String,
}

impl StudyClient {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub async fn delete(&self) -> Result<(), Error> {
        self.client.bytes(self.request(Method::DELETE, &[])).await.map(drop)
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
        self.client.json(self.request(Method::GET, &["trials", &id.to_string()])).await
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
        self.client.json(self.request(Method::GET, &["best"])).await
    }

    pub async fn predict(&self, points: Vec<Params>) -> Result<Vec<Predictions>, Error> {
        let request = self.request(Method::POST, &["predict"]).json(&PredictRequest { points });
        Ok(self.client.json::<PredictResponse>(request).await?.predictions)
    }

    fn request(&self, method: Method, tail: &[&str]) -> RequestBuilder {
        self.client.request(method, &[&["v1", "studies", &self.name], tail].concat())
    }
}
