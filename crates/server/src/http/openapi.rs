//! The OpenAPI document, and the page that shows it.

use asktell_api::Problem;
use utoipa::openapi::path::{Operation, ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, ObjectBuilder, OpenApi, Ref, ResponseBuilder, Type};
use utoipa_swagger_ui::{Config, SwaggerUi};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "asktell",
        description = "Chooses experiments: describe a study, ask for settings, tell the results.",
        license(name = "MIT OR Apache-2.0")
    ),
    components(schemas(Problem))
)]
struct Base;

/// The OpenAPI document of the service.
pub fn document() -> OpenApi {
    let mut document = <Base as utoipa::OpenApi>::openapi().merge_from(super::api().into_openapi());
    for (path, item) in &mut document.paths.paths {
        let stores_its_answer = !path.ends_with("/predict");
        for operation in [&mut item.post, &mut item.patch, &mut item.delete].into_iter().flatten() {
            if stores_its_answer {
                add_idempotency_key(operation);
            }
            add_problems(operation);
        }
        item.get.iter_mut().for_each(add_problems);
    }
    let scheme =
        HttpBuilder::new().scheme(HttpAuthScheme::Bearer).description(Some("From `asktell token create`."));
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("token", SecurityScheme::Http(scheme.build()));
    // The second choice is no token, which serves on loopback until one is made.
    document.security =
        Some(vec![SecurityRequirement::new("token", [""; 0]), SecurityRequirement::default()]);
    document
}

pub(super) fn pages() -> SwaggerUi {
    // The default validator is a service on the internet.
    let config = Config::from("/openapi.json").validator_url("none");
    let document = document();
    let older = super::openapi_3_0::downgraded(&document);
    SwaggerUi::new("/docs")
        .url("/openapi.json", document)
        .external_url_unchecked("/openapi-3.0.json", older)
        .config(config)
}

fn add_idempotency_key(operation: &mut Operation) {
    let key = ParameterBuilder::new()
        .name("Idempotency-Key")
        .parameter_in(ParameterIn::Header)
        .required(utoipa::openapi::Required::False)
        .description(Some("A retry with the same key gets the first answer, and changes nothing."))
        .schema(Some(
            ObjectBuilder::new().schema_type(Type::String).min_length(Some(1)).max_length(Some(200)),
        ));
    operation.parameters.get_or_insert_default().push(key.build().into());
}

fn add_problems(operation: &mut Operation) {
    for (status, description) in
        [("4XX", "The request was refused, and changed nothing"), ("5XX", "A fault; retry a 503")]
    {
        let problem = Content::new(Some(Ref::from_schema_name("Problem")));
        let response =
            ResponseBuilder::new().description(description).content("application/problem+json", problem);
        operation.responses.responses.insert(status.to_owned(), response.into());
    }
}
