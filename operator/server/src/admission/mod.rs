//! The admission webhooks. They refuse what cannot run, stamp Decisions, and hand out tickets.

mod definitions;
mod grants;
mod paths;
mod people;
mod triggers;

use std::sync::Arc;

use axum::{
    Json, RequestExt as _, Router,
    extract::{DefaultBodyLimit, Path, State},
    http::StatusCode,
    routing::post,
};
use k8s_openapi::api::{
    authentication::v1::UserInfo,
    authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
};
use kube::{
    Api, Client, Resource,
    api::{DynamicObject, PostParams},
    core::admission::{AdmissionRequest, AdmissionResponse, AdmissionReview},
};
use remit_api::signing::SigningKey;
use remit_driver::{HostError, Refusal};
use serde_json::Value;

pub use self::paths::Paths;
use self::paths::Webhook;
use crate::{
    Driver,
    cluster::{Malformed, Stored, cause},
    metrics::Metrics,
};

/// A review holds an object and its predecessor, and the API server takes none above 3 MiB.
const MAX_REVIEW_BYTES: usize = 8 << 20;

pub struct Admission {
    pub client: Client,
    pub driver: Driver,
    pub key: Arc<SigningKey>,
    /// The operator's own.
    pub namespace: String,
    pub paths: Paths,
    pub metrics: Metrics,
}

/// What is asked, and by whom.
struct Request<K> {
    namespace: String,
    user: UserInfo,
    dry_run: bool,
    object: Stored<K>,
}

#[derive(Default)]
struct Admitted {
    warnings: Vec<String>,
    /// Values to set, by JSON Pointer.
    additions: Vec<(&'static str, Value)>,
}

type Verdict = Result<Admitted, Denied>;

struct Denied(StatusCode, String);

impl Admission {
    pub fn routes(self) -> Router {
        let answer = post(answer).layer(DefaultBodyLimit::max(MAX_REVIEW_BYTES));
        Router::new().route("/{resource}/{secret}", answer).with_state(Arc::new(self))
    }

    async fn judge(&self, webhook: Webhook, request: AdmissionRequest<DynamicObject>) -> Verdict {
        match webhook {
            Webhook::Workflows => self.workflow(Request::of(request)?).await,
            Webhook::AgentRoles => self.role(Request::of(request)?).await,
            Webhook::WorkflowRuns => self.run(Request::of(request)?).await,
            Webhook::Decisions => self.decision(Request::of(request)?).await,
            Webhook::AccessRequests => self.access(Request::of(request)?).await,
        }
    }

    async fn may(&self, user: &UserInfo, action: ResourceAttributes) -> Result<bool, Denied> {
        let UserInfo { username, groups, uid, extra } = user.clone();
        let resource_attributes = Some(action);
        let spec = SubjectAccessReviewSpec {
            user: username,
            groups,
            uid,
            extra,
            resource_attributes,
            non_resource_attributes: None,
        };
        let question = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
        let answer = Api::all(self.client.clone()).create(&PostParams::default(), &question).await?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }
}

async fn answer(
    State(admission): State<Arc<Admission>>,
    Path((resource, secret)): Path<(String, String)>,
    body: axum::extract::Request,
) -> Result<Json<AdmissionReview<DynamicObject>>, StatusCode> {
    let webhook = admission.paths.open(&resource, &secret).ok_or(StatusCode::NOT_FOUND)?;
    let _timer = admission.metrics.review_seconds.with_label_values(&[<&str>::from(webhook)]).start_timer();
    let review = body.extract::<Json<AdmissionReview<DynamicObject>>, _>().await.map_err(|error| error.status())?;
    let request: AdmissionRequest<DynamicObject> = review.0.try_into().map_err(|_| StatusCode::BAD_REQUEST)?;
    let mut response = AdmissionResponse::from(&request);
    match admission.judge(webhook, request).await {
        Ok(Admitted { warnings, additions }) => {
            response.warnings = Some(warnings);
            if !additions.is_empty() {
                response = patched(response, additions).ok_or(StatusCode::INTERNAL_SERVER_ERROR)?;
            }
        }
        Err(Denied(status, message)) => {
            response = response.deny(message);
            response.result.code = status.as_u16();
        }
    }
    let result = if response.allowed { "admitted" } else { "refused" };
    admission.metrics.reviews.with_label_values(&[webhook.into(), result]).inc();
    Ok(Json(response.into_review()))
}

fn patched(response: AdmissionResponse, additions: Vec<(&str, Value)>) -> Option<AdmissionResponse> {
    let add = |(path, value): (&str, Value)| {
        Some(json_patch::PatchOperation::Add(json_patch::AddOperation { path: path.parse().ok()?, value }))
    };
    response.with_patch(json_patch::Patch(additions.into_iter().map(add).collect::<Option<_>>()?)).ok()
}

impl<K: Resource<DynamicType = ()>> Request<K> {
    fn of(request: AdmissionRequest<DynamicObject>) -> Result<Self, Denied> {
        let object = request.object.ok_or_else(|| Denied::invalid("the review has no object"))?;
        Ok(Self {
            namespace: request.namespace.unwrap_or_default(),
            user: request.user_info,
            dry_run: request.dry_run,
            object: object.into(),
        })
    }

    fn username(&self) -> &str {
        self.user.username.as_deref().unwrap_or_default()
    }
}

impl Denied {
    /// Not 422, for which kubectl shows a list of causes in place of the message.
    fn invalid(message: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, message.into())
    }

    fn forbidden(message: String) -> Self {
        Self(StatusCode::FORBIDDEN, message)
    }

    fn unavailable(cause: &str) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, format!("it cannot be checked now: {cause}"))
    }
}

impl From<Refusal> for Denied {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Gone(message) | Refusal::Invalid(message) => Self::invalid(message),
            Refusal::Forbidden(message) => Self::forbidden(message),
            Refusal::Unavailable(cause) => Self::unavailable(&cause),
        }
    }
}

impl From<HostError> for Denied {
    fn from(error: HostError) -> Self {
        match error {
            HostError::Malformed(message) => Self::invalid(message),
            other => Self::unavailable(&other.to_string()),
        }
    }
}

impl From<Malformed> for Denied {
    fn from(error: Malformed) -> Self {
        Self::invalid(error.to_string())
    }
}

impl From<kube::Error> for Denied {
    fn from(error: kube::Error) -> Self {
        Self::unavailable(&cause(&error))
    }
}
