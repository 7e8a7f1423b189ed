//! The wire types of asktell, defined once for the server, the client and the engine.
//!
//! Doc comments here become the OpenAPI document, so they speak to the person calling the service.

mod analysis;
mod ask;
mod correction;
mod diagnostics;
mod event;
mod export;
mod graph;
mod heartbeat;
mod inference;
mod json;
mod lifecycle;
mod model;
mod parameter;
mod problem;
mod samples;
mod science;
mod study;
mod tell;
mod trial;
mod value;

pub use analysis::{Best, Optimum, PredictRequest, PredictResponse, Prediction, Predictions};
pub use ask::{AskRequest, AskResponse, AskStatus};
pub use correction::Correction;
pub use diagnostics::{
    Bound, Coverage, Diagnostics, Finding, FindingLevel, FindingType, KernelSummary, LeftOut,
    OutcomeDiagnostics, Outlook, PressedBound,
};
pub use event::{Event, EventPage, EventType, TrialHistory};
pub use export::{CandidatesResponse, ImportResponse, StudyExport};
pub use graph::{Graph, NetworkFamily, Node};
pub use heartbeat::{HeartbeatRequest, HeartbeatResponse};
pub use inference::{CredibleInterval, Marginal, Posterior, ThresholdRegion};
pub use json::{explain, from_json, from_value};
pub use lifecycle::{
    PatchControls, PatchResponse, PurgeResponse, RestoreRequest, StudyPage, StudyPatch, StudyView,
};
pub use model::{KernelType, ModelOptions, ModelType};
pub use parameter::{Parameter, ParameterType};
pub use problem::{FieldProblem, Problem, nearest_name};
pub use samples::{AnomalousSet, DivergenceOptions, DivergenceType, Samples};
pub use science::{Cost, Fidelity, Prior, PriorType};
pub use study::{EarlyStopping, Goal, Outcome, Strategy, StrategyType, StudyDefinition};
pub use tell::{Measurement, ResultsRequest, ResultsResponse, TellRequest};
pub use trial::{Progress, Trial, TrialPage, TrialState};
pub use value::{Metadata, Numbers, Params, Value};
