use std::io::{Cursor, Write};

use asktell_api::{Measurement, StudyDefinition, Trial, TrialState};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value as Json, json};

use super::*;

const CLEAN: &str = "x,T [C],salt,y\n0.25,25,LiPF6,1234.5\n0.5,40,Éther,-0.125\n";

pub(super) fn study() -> StudyDefinition {
    serde_json::from_value(json!({
        "name": "s",
        "parameters": [
            {"name": "x", "type": "float", "min": 0, "max": 1},
            {"name": "T [C]", "type": "ordinal", "values": [25, 40]},
            {"name": "salt", "type": "categorical", "values": ["LiPF6", "Éther", "None", "=1+1"]},
        ],
        "outcomes": [{"name": "y", "goal": "maximize", "unit": "mS"}, {"name": "z"}],
    }))
    .unwrap()
}

fn tells(file: &TableFile) -> Json {
    let rows = read_results(&study(), file).unwrap_or_else(|faults| panic!("{faults:?}")).rows;
    json!(rows.into_iter().map(|row| row.tell).collect::<Vec<_>>())
}

#[track_caller]
fn check_like_clean(file: impl AsRef<[u8]>) {
    let expected = json!([
        {"params": {"x": 0.25, "T [C]": 25, "salt": "LiPF6"}, "outcomes": {"y": 1234.5}},
        {"params": {"x": 0.5, "T [C]": 40, "salt": "Éther"}, "outcomes": {"y": -0.125}},
    ]);
    assert_eq!(tells(&TableFile::new(file.as_ref())), expected);
}

#[track_caller]
fn check_refused(file: impl AsRef<[u8]>, expected: &str) {
    let faults = read_results(&study(), &TableFile::new(file.as_ref())).unwrap_err();
    assert!(faults[0].to_string().contains(expected), "{faults:?}");
}

#[track_caller]
fn check_values(file: impl AsRef<[u8]>, expected: Json) {
    let rows = tells(&TableFile::new(file.as_ref()));
    assert_eq!(
        rows.as_array().unwrap().iter().map(|row| row["outcomes"]["y"].clone()).collect::<Json>(),
        expected
    );
}

/// A workbook whose cells are `|`-separated: a number, `%` and a fraction, `@` and a date, an error or text.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let cell = |(column, text): (usize, &str), row: usize| {
        let at = format!("{}{row}", (b'A' + column as u8) as char);
        match text.split_at_checked(1) {
            _ if text.is_empty() => String::new(),
            _ if text.parse::<f64>().is_ok() => format!(r#"<c r="{at}"><v>{text}</v></c>"#),
            Some(("%", value)) => format!(r#"<c r="{at}" s="1"><v>{value}</v></c>"#),
            Some(("@", value)) => format!(r#"<c r="{at}" s="2"><v>{value}</v></c>"#),
            Some(("=", "''")) => format!(r#"<c r="{at}" t="str"><f>""</f><v></v></c>"#),
            Some(("=", value)) => format!(r#"<c r="{at}"><f>B1*2</f><v>{value}</v></c>"#),
            Some(("#", _)) => format!(r#"<c r="{at}" t="e"><v>{text}</v></c>"#),
            _ => format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#),
        }
    };
    let link = |id: &str, kind: &str, target: &str| {
        let base = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        format!(r#"<Relationship Id="{id}" Type="{base}/{kind}" Target="{target}"/>"#)
    };
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |path: &str, xml: String| {
        archive.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    };
    let (mut names, mut links) = (String::new(), String::new());
    for (id, (name, text)) in (1..).zip(sheets) {
        let cells =
            |line: &str, row| line.split('|').enumerate().map(|text| cell(text, row)).collect::<String>();
        let rows: String = (1..)
            .zip(text.lines())
            .map(|(row, line)| format!(r#"<row r="{row}">{}</row>"#, cells(line, row)))
            .collect();
        add(
            &format!("xl/worksheets/{id}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        );
        names += &format!(r#"<sheet name="{name}" sheetId="{id}" r:id="r{id}"/>"#);
        links += &link(&format!("r{id}"), "worksheet", &format!("worksheets/{id}.xml"));
    }
    add(
        "_rels/.rels",
        format!("<Relationships>{}</Relationships>", link("r", "officeDocument", "xl/workbook.xml")),
    );
    add("xl/workbook.xml", format!(r#"<workbook xmlns:r="r"><sheets>{names}</sheets></workbook>"#));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    let formats = r#"<xf numFmtId="0"/><xf numFmtId="9"/><xf numFmtId="14"/>"#;
    add("xl/styles.xml", format!("<styleSheet><cellXfs>{formats}</cellXfs></styleSheet>"));
    archive.finish().unwrap().into_inner()
}

#[test]
fn text_files_read_alike_however_they_were_saved() {
    check_like_clean(CLEAN);
    check_like_clean(format!("\u{feff}{}", CLEAN.replace('\n', "\r\n").trim_end()));
    check_like_clean(CLEAN.replace('\n', "\r"));
    check_like_clean(CLEAN.replace(',', "\t"));
    check_like_clean(CLEAN.replace(',', " , "));
    check_like_clean(CLEAN.replace(',', ";").replace('.', ","));
    check_like_clean(CLEAN.replace('\n', ",\n,,,\n  \n"));
    check_like_clean(CLEAN.replace("0.25", "０．２５"));
    check_like_clean(CLEAN.to_uppercase());
    check_like_clean(CLEAN.replace('É', "E\u{301}").replace('-', "\u{2212}"));
    check_like_clean(format!("sep=,\nMonday; plate 3\nx,see below\n\n{CLEAN}x,T [C],salt,y\n"));
    check_like_clean(CLEAN.replace("y\n", "y\n,,,(mS)\n"));
    check_like_clean(CLEAN.replace("y\n", "Y [mS]\n").replace("0.25", "25%").replace("4.5", "4.5 mS"));
    check_like_clean(CLEAN.replace("1234.5", "\"1,234.5\"").replace(",25,", ",2.5E+01,"));
    check_like_clean(",y,who,salt,T [C],x\n0,1234.5,\"a,\nb\",LiPF6,25.0,.25\n1,-0.125,,Éther,40,0.5\n,,sum");
    check_like_clean(
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
}

#[test]
fn a_legacy_encoding_is_read_only_when_named() {
    let bytes = encoding_rs::WINDOWS_1252.encode(CLEAN).0;
    check_refused(&bytes, "line 3 is not valid UTF-8");
    let named = TableFile { charset: Some("latin1"), ..TableFile::new(&bytes) };
    assert_eq!(tells(&named), tells(&TableFile::new(CLEAN.as_bytes())));
}

#[test]
fn a_blank_is_not_a_zero() {
    check_values("_trial,y\n1,0\n2,\n3,N/A\n4,NaN\n5", json!([0.0, null, null, null, null]));
    assert_eq!(tells(&TableFile::new(b"_trial,salt,y\n1,None,2"))[0]["params"]["salt"], "None");
}

#[test]
fn the_decimal_mark_is_chosen_on_evidence() {
    check_values("_trial,y\n1,1.234", json!([1.234]));
    check_values("_trial;y\n1;1,234\n2;0,5", json!([1.234, 0.5]));
    check_values("_trial;x;y\n1;0,5;1,234", json!([1.234]));
    check_values("_trial;y\n1;1.234\n2;12.345,6\n3;1\u{a0}000,5", json!([1234.0, 12345.6, 1000.5]));
    check_refused("_trial;y\n1;1,234", "row 2, column `y`: `1,234` is ambiguous");
    check_refused("_trial;y\n1;1.234", "could mean 1.234 or 1234");
    check_refused("_trial;x;y\n1;0,5;1.234", "ambiguous");
    check_refused("_trial,y\n1,0.5\n2,\"1,234\"", "row 3, column `y`");
    check_refused("_trial,y\n1,45%", "could mean 45 or 0.45");
}

#[test]
fn faults_name_their_row_column_and_cause() {
    check_refused("Title\r\n\r\n_trial,y\r\n\r\n1,<0.1\r\n", "row 5, column `y`: `<0.1` is not a number");
    check_refused("_trial,_note,y\n1,\"a\nb\",2\n2,,inf", "row 3, column `y`");
    check_refused("_trial,y\n1,#DIV/0!", "`#DIV/0!` is not a number");
    check_refused("_trial,y\n1,0,5", "row 2: it has 3 cells, but the header has 2");
    check_refused("_trial,y,who\n1,2,\"Ann\n2,3,Bo\n", "row 2: a cell opens with a quotation mark");
    check_refused("_trial,y,y\n1,2,3", "row 1, column `y`: columns 2 and 3 both");
    check_refused("_trial,y\n1.5,2", "column `_trial`: 1.5 is not a trial's id");
    check_refused("_trial,_state\n1,faild", "did you mean `failed`?");
    check_refused("_trial,y,_replicates:y\n1,5,\"[1,2]\"", "not the mean");
    check_refused(CLEAN.replace("salt", "slat"), "column `salt`: the header lacks this column");
    check_refused(CLEAN.replace(",y", ",yield"), "`yield`");
    check_refused("a,b\n1,2", "no header found");
    check_refused("_trial,y\n", "no rows below the header");
    check_refused("\n", "the file is empty");
    check_refused(b"\xd0\xcf\x11\xe0 old", "save it as xlsx");
}

#[test]
fn workbooks_read_like_text() {
    let clean = CLEAN.replace(',', "|");
    check_like_clean(workbook(&[("Notes", "x|is the fraction"), ("Runs", &format!("Title\n\n{clean}"))]));
    check_like_clean(workbook(&[("Runs", &clean.replace("0.25", "%0.25").replace("1234.5", "1234,5"))]));
    check_refused(workbook(&[("Runs", "\n_trial|y\n1|@45000")]), "row 3, column `y`: `2023-03-15");
    check_refused(workbook(&[("Runs", "_trial|y\n1|#REF!")]), "`#REF!` is not a number");
    check_refused(workbook(&[("Runs", "_trial|y\n1|%0.07")]), "could mean 7 or 0.07");
    check_refused(workbook(&[("Runs", "_trial|y\n1|=")]), "row 2, column `y`: its formula has no value yet");
    let calculated = workbook(&[("Runs", "_trial|y|z|extra\n1|=4|=''|=")]);
    assert_eq!(tells(&TableFile::new(&calculated))[0]["outcomes"], json!({"y": 4.0}));

    let twins = workbook(&[("Mon", &clean), ("Tue", &clean.replace("1234.5", "7"))]);
    check_refused(&twins, "the sheets `Mon`, `Tue` both fit");
    assert_eq!(tells(&TableFile { sheet: Some("Tue"), ..TableFile::new(&twins) })[0]["outcomes"]["y"], 7.0);
}

#[test]
fn oversized_tables_are_refused() {
    check_refused(format!("_trial,y\n{}", "1\n".repeat(200_001)), "more than 200000 rows");
    check_refused(format!("_trial,y\n{}1", ",".repeat(20_000)), "more than 16384 columns");
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("0", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(&vec![b' '; 1 << 20]).unwrap();
    (1..=256).for_each(|copy| archive.deep_copy_file("0", &copy.to_string()).unwrap());
    check_refused(archive.finish().unwrap().into_inner(), "unpacks to more than 256 MiB");
}

#[test]
fn written_trials_read_back_exactly_and_hold_no_formula() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let letters: Vec<_> = "=+-@';\t\r\n\", aé1".chars().collect();
    let mut trial = |id| {
        let y = rng.random_range(-1.0..1.0) * 10f64.powi(rng.random_range(-300..300));
        Trial {
            id,
            state: TrialState::Stopped,
            params: [("x".into(), rng.random::<f64>().into()), ("salt".into(), "=1+1".into())].into(),
            outcomes: [("y".into(), y), ("z".into(), 1.5)].into(),
            replicates: [("z".into(), vec![1.0, 2.0])].into(),
            note: Some((0..6).map(|_| *letters.choose(&mut rng).unwrap()).chain(['.']).collect()),
            ..Default::default()
        }
    };
    let trials: Vec<_> = (1..500).map(&mut trial).collect();
    let text = trials_csv(&study(), &trials);

    let rows = read_results(&study(), &TableFile::new(text.as_bytes())).unwrap().rows;
    assert_eq!(rows.len(), trials.len());
    for (ResultRow { tell, .. }, trial) in rows.into_iter().zip(trials) {
        assert_eq!((tell.trial, tell.state, tell.note), (Some(trial.id), Some(trial.state), trial.note));
        assert_eq!(tell.params, Some(trial.params));
        let outcomes = tell.outcomes.unwrap();
        assert_eq!(outcomes["y"], Measurement::Single(trial.outcomes["y"]));
        assert_eq!(outcomes["z"], Measurement::Replicates(vec![1.0, 2.0]));
    }
    for separator in *b",;\t" {
        let mut reader =
            csv::ReaderBuilder::new().delimiter(separator).flexible(true).from_reader(text.as_bytes());
        for cell in
            reader.records().flat_map(|record| record.unwrap().iter().map(String::from).collect::<Vec<_>>())
        {
            assert!(
                !cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.parse::<f64>().is_ok(),
                "{cell:?}"
            );
        }
    }
}

#[test]
fn candidates_keep_their_ids_and_known_outcomes() {
    let file = TableFile::new(b"Stock\n_id;x;T [C];salt;z;y\n;-;-;;-;-\n007;0,5;25;lipf6;3\n8;1;40;None;\n");
    let read = read_candidates(&study(), &file).unwrap();
    let expected = json!([
        {"x": 0.5, "T [C]": 25, "salt": "LiPF6", "z": 3, "_id": "007"},
        {"x": 1, "T [C]": 40, "salt": "None", "_id": 8},
    ]);
    assert_eq!(json!(read.candidates), expected);
    assert_eq!(read.locate(FieldProblem::new("candidates[1].x", "")).path, "row 5, column `x`");
}

#[test]
fn a_study_is_proposed_from_past_runs() {
    let mut text = "Runs in May\nrun;label;a;b;rate;T;salt;rig;remark;yield\n".to_owned();
    for run in 0..9 {
        let (rate, salt) = (10f64.powi(run % 5 - 4), ["LiPF6", "None"][run as usize % 2]);
        text +=
            &format!("{run};R{run};0,{};0,{};{rate};{};{salt};2;;{run}%\n", run + 1, 9 - run, 20 + run * 5);
    }
    let file = TableFile::new(text.as_bytes());
    let Proposal { definition, notes } = propose_study("may", &[], &file).unwrap();
    let expected = json!({
        "name": "may",
        "parameters": [
            {"name": "a", "type": "float", "min": 0.1, "max": 0.9},
            {"name": "b", "type": "float", "min": 0.1, "max": 0.9},
            {"name": "rate", "type": "float", "min": 0.0001, "max": 1.0, "log": true},
            {"name": "T", "type": "int", "min": 20.0, "max": 60.0},
            {"name": "salt", "type": "categorical", "values": ["LiPF6", "None"]},
        ],
        "outcomes": [{"name": "yield", "goal": "maximize", "unit": "%"}],
        "constraints": ["`a` + `b` == 1"],
    });
    assert_eq!(json!(definition), expected);
    assert_eq!(notes.iter().filter(|note| note.contains("left out")).count(), 4);
    assert_eq!(read_results(&definition, &file).unwrap().rows.len(), 9);
}
