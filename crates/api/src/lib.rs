//! The wire types of asktell, defined once for the server, the client and the engine.
//!
//! Doc comments here become the OpenAPI document, so they speak to the person calling the service.

mod analysis;
mod ask;
mod parameter;
mod problem;
mod study;
mod tell;
mod trial;
mod value;

pub use analysis::{Best, Optimum, PredictRequest, PredictResponse, Prediction, Predictions};
pub use ask::{AskRequest, AskResponse, AskStatus};
pub use parameter::{Parameter, ParameterType};
pub use problem::{FieldProblem, Problem, nearest_name};
pub use study::{Goal, Outcome, Strategy, StrategyType, StudyDefinition};
pub use tell::{Measurement, ResultsRequest, ResultsResponse, TellRequest};
pub use trial::{Progress, Trial, TrialPage, TrialState};
pub use value::{Metadata, Numbers, Params, Value};
