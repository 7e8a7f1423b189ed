//! Whole campaigns with no code.

use serde_json::{Value, json};

use super::browser::{Browser, until};
use crate::harness::{Server, Study};

/// Simulated: best at 70 degrees in ethanol.
fn reaction(temperature: f64, solvent: &str) -> f64 {
    (80.0 - (temperature - 70.0).powi(2) / 100.0 - if solvent == "ethanol" { 0.0 } else { 15.0 }).round()
}

fn yield_of(trial: &Value) -> f64 {
    reaction(trial["params"]["temperature"].as_f64().unwrap(), trial["params"]["solvent"].as_str().unwrap())
}

#[tokio::test]
async fn a_chemist_runs_a_campaign_from_a_blank_form() {
    let server = Server::sqlite().await;
    let Some(browser) = Browser::start(&server).await else { return };
    let study = Study { http: server.clone(), path: "/v1/studies/ester".to_owned() };
    create_by_keyboard(&browser).await;
    let expected = json!([
        {"name": "temperature", "type": "float", "min": 20.0, "max": 60.0, "step": 0.5, "unit": "C"},
        {"name": "solvent", "type": "categorical", "values": ["ethanol", "1,4-dioxane"]},
    ]);
    assert_eq!(study.view().await["definition"]["parameters"], expected);

    browser.fill("[name=count]", "12\n").await;
    browser.sees("#ask", "12 experiments added").await;
    type_results(&browser, &study).await;
    upload_results(&browser).await;
    let trials = study.trials().await;
    assert!(trials[2..].iter().all(|trial| trial["outcomes"]["yield"] == yield_of(trial)), "{trials:?}");

    correct_the_slip(&browser, &trials[1]).await;
    assert_eq!(study.trials().await[1]["outcomes"]["yield"], yield_of(&trials[1]));

    browser.press("Model").await;
    browser.sees("#findings", "upper bound of temperature, 60").await;
    assert_eq!(browser.charts().await, ["leftOut", "importance", "calibration"]);
    edit_the_bounds(&browser).await;
    let definition = &study.view().await["definition"];
    assert_eq!(
        (&definition["parameters"][0]["max"], &definition["parameters"][1]),
        (&json!(90.0), &expected[1])
    );

    browser.press("Explore").await;
    browser.find("#maps").await;
    assert_eq!(browser.charts().await, ["plane", "slice", "parallel"]);
    browser.press("Overview").await;
    browser.sees("#best", "ethanol").await;
    assert_eq!(browser.charts().await, ["progress"]);
    // A robot joins in, and the open page shows it.
    let (asked, _) = study.ask(json!({"worker": "robot-7"})).await;
    browser.sees("#workers", "robot-7").await;
    study.finish(&asked[0], json!({"yield": yield_of(&asked[0])})).await;
    let script = "return document.querySelector('[data-chart]').data[0].x.length";
    until("the new point", async || (browser.script(script).await == 13).then_some(())).await;

    browser.press("Settings").await;
    browser.press("Delete").await;
    browser.confirm().await;
    browser.press("Deleted studies (1)").await;
    browser.errors().await.iter().for_each(|error| assert!(error.contains("404"), "{error}"));
    browser.press("Restore").await;
    browser.sees("h1", "ester").await;
    browser.finish().await;
}

async fn create_by_keyboard(browser: &Browser) {
    browser.open("/").await;
    // The link to skip the bar, then the first link after it.
    browser.keys("\t\n\t\n").await;
    browser.sees("h1", "New study").await;
    browser.keys("\t\n\t\tester").await;
    browser.keys("\ttemperature\t\t20\t60\t0,5\tC\t\t\t").await;
    browser.keys("\tsolvent\tC\tethanol\n1,4-dioxane\t\t\t").await;
    browser.keys("\t\tyield\n").await;
    browser.sees("h1", "ester").await;
}

/// The first with replicates, the second with a slip of the decimal point, and the third rightly.
async fn type_results(browser: &Browser, study: &Study) {
    let values: Vec<f64> = study.trials().await.iter().map(yield_of).collect();
    browser.fill(".plate [data-outcome]", "about 5").await;
    browser.press("Save results").await;
    browser.sees("#plate .error", "Trial 1, yield: “about 5” is not a number").await;
    browser.fill(":focus[aria-invalid]", &format!("{0},5; {1},5", values[0], values[0] - 1.0)).await;
    // What is typed, and the focus, outlast a live update.
    study.patch("", json!({"paused": true})).await.expect(200);
    browser.sees("h1", "paused").await;
    study.patch("", json!({"paused": false})).await.expect(200);
    browser.keys(&format!("\n{}\n{}", 10.0 * values[1], values[2])).await;
    browser.press("Save results").await;
    browser.sees("#plate", "Saved 3 trials").await;
    assert_eq!(study.trials().await[0]["replicates"]["yield"], json!([values[0] + 0.5, values[0] - 0.5]));
    assert_eq!(browser.count(".plate tbody tr").await, 9);
}

async fn upload_results(browser: &Browser) {
    browser.press("Download the plate").await;
    let plate = browser.downloaded("ester-plate.csv").await;
    let (header, rows) = plate.split_once('\n').unwrap();
    let fill = |row: &str| {
        let (temperature, solvent) = row.split_once(',').unwrap().1.split_once(',').unwrap();
        let value = reaction(temperature.parse().unwrap(), solvent.trim_end_matches(','));
        format!("{},{value},,\n", row.trim_end_matches(','))
    };
    let filled = format!("{header}\n{}", rows.lines().map(fill).collect::<String>());
    browser.upload("#upload [type=file]", "filled.csv", &filled).await;
    browser.sees("#upload", "not stored yet. The file has results for 9 trials").await;
    browser.press("Store results").await;
    browser.sees("#upload", "Stored results for 9 trials").await;
    browser.find("#idle").await;
}

async fn correct_the_slip(browser: &Browser, slip: &Value) {
    browser.press("Model").await;
    browser.sees("#findings", "Trial 2 may be an outlier").await;
    browser.click("#outliers a").await;
    browser.fill("[data-outcome]", &yield_of(slip).to_string()).await;
    browser.fill("[name=reason]", "misread the balance\n").await;
    browser.sees("#history", "misread the balance").await;
    browser.sees("#history del", &(10.0 * yield_of(slip)).to_string()).await;
}

async fn edit_the_bounds(browser: &Browser) {
    assert_eq!(browser.errors().await, [""; 0]);
    browser.press("Settings").await;
    browser.fill("[name=max]", "9\n").await;
    browser.sees("#edit .error", "temperature, ").await;
    // Chromium itself logs every refusal.
    let errors = browser.errors().await;
    assert!(errors.len() == 1 && errors[0].contains("422"), "{errors:?}");
    browser.fill("[name=max]", "90\n").await;
    browser.sees("#edit .messages", "Saved").await;
}

const MARKUP: &str = "<img src=x onerror=alert(1)>";
const LINK: &str = "<a href='/x'>a</a>";

#[tokio::test]
async fn a_spreadsheet_becomes_a_study_on_a_dark_phone_and_its_text_stays_text() {
    let server = Server::sqlite().await;
    let Some(browser) = Browser::start(&server).await else { return };
    browser.become_phone().await;
    let row = |run: usize| {
        let (heat, solvent) = (20.0 + (run * 37 % 60) as f64, ["ethanol", LINK][run % 2]);
        format!("{heat};{solvent};{};{},5;</script>{MARKUP}\n", reaction(heat, solvent), heat)
    };
    let sheet = format!("{MARKUP};solvent;<b>yield;cost;_note\n{}", (0..24).map(row).collect::<String>());
    browser.open("/new").await;
    browser.upload("#sheet [type=file]", "past.csv", &sheet).await;
    browser.sees("#sheet", "The form is filled in").await;
    browser.click("[name=outcome][value='<b>yield']").await;
    browser.click("[data-rows=outcomes] .row:nth-child(2) [value=minimize]").await;
    browser.fill("[name=study]", "<i>100% & more?\n").await;
    browser.sees("h1", "<i>100% & more?").await;
    browser.sees("h1 + p", "Maximize <b>yield, minimize cost").await;
    assert_eq!(browser.charts().await, ["front", "progress"]);
    browser.sees("[data-chart=front] .xtitle", "<b>yield").await;

    let check = async |page: &str| {
        browser.charts().await;
        assert_eq!(browser.count("main img, main i, main script, main svg a[*|href]").await, 0, "{page}");
        let script = "return document.documentElement.scrollWidth - document.documentElement.clientWidth";
        assert_eq!(browser.script(script).await, 0, "{page} is wider than the phone");
        let script =
            "return [...document.querySelectorAll('main :is(input:not([type=hidden]), select, textarea)')]
            .filter((input) => !input.labels.length && !input.ariaLabel).length";
        assert_eq!(browser.script(script).await, 0, "{page} has an input with no label");
    };
    check("Overview").await;
    for page in ["Explore", "Model", "Settings", "Run", "Trials"] {
        browser.press(page).await;
        browser.sees("[aria-current]", page).await;
        if page == "Run" {
            browser.press("Suggest experiments").await;
            browser.find(".plate").await;
        }
        check(page).await;
    }
    browser.fill("[name=find]", "3\n").await;
    browser.sees("nav[aria-label=Pages]", "1 trial.").await;
    browser.click("tbody a").await;
    browser.sees("#facts", &format!("</script>{MARKUP}")).await;
    check("a trial").await;

    let background = "return getComputedStyle(document.body).backgroundColor";
    assert_eq!(browser.script(background).await, "rgb(14, 19, 27)");
    browser.click("#theme").await;
    browser.open("/").await;
    assert_eq!(browser.script(background).await, "rgb(244, 246, 249)");
    check("the list").await;
    browser.finish().await;
}
