//! Clients that are generated from the OpenAPI document, as docs/clients.md shows.

use asktell_testkit::{program, python};

use crate::docs::{check_example, shell_block};
use crate::harness::Server;

#[tokio::test]
async fn a_generated_python_client_runs_a_study() {
    if python(&["openapi_python_client"]).is_some() {
        check_example(&shell_block("docs/clients.md", "openapi-python-client generate"), "python", 15).await;
    }
}

#[tokio::test]
async fn a_generated_java_client_runs_a_study() {
    // The generator's own jar holds the libraries that its client needs, but for one marker.
    let build_and_run = r#"
        jar=$(python3 -c 'import openapi_generator_cli as g; print(g.__path__[0])')/openapi-generator.jar
        echo 'package javax.annotation; public @interface Generated { String[] value(); String date() default "";
            String comments() default ""; }' > Generated.java
        javac -proc:none -cp "$jar" -d classes Generated.java examples/generated/Worker.java $(find java-client/src/main -name '*.java')
        java -cp "$jar:classes" Worker"#;
    if python(&["openapi_generator_cli"]).and_then(|_| program("javac")).is_some() {
        let generate = shell_block("docs/clients.md", "openapi-generator-cli generate");
        let quick_start = "export JAVA_TOOL_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'";
        check_example(&format!("{quick_start}\n{generate}{build_and_run}"), "java", 14).await;
    }
}

#[tokio::test]
async fn the_older_form_is_valid_openapi_3_0() {
    let Some(python) = python(&["openapi_spec_validator"]) else { return };
    let server = Server::sqlite().await;
    let (document, file) =
        (server.get("/openapi-3.0.json").await, server.database.folder().join("openapi.json"));
    std::fs::write(&file, document.text).unwrap();
    let mut validator = std::process::Command::new(python);
    let checked =
        validator.args(["-m", "openapi_spec_validator", "--schema", "3.0"]).arg(file).output().unwrap();
    assert!(checked.status.success(), "{}", String::from_utf8_lossy(&checked.stdout));
}

/// Every alias of a map is called `IndexMap` by utoipa, which then keeps one schema for them all.
#[tokio::test]
async fn maps_of_different_things_have_different_schemas() {
    let document = Server::sqlite().await.get("/openapi.json").await.expect(200);
    let shared = &document["components"]["schemas"]["IndexMap"];
    assert!(
        shared.is_null(),
        "a field of type Params, Numbers or Predictions lacks #[schema(value_type = …)]"
    );
}
