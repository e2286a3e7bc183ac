mod damage;
mod dialects;
mod encodings;
mod outcomes;

use std::io::{Cursor, Read, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use super::{JunitError, Results, TestReport, decoded, read_junit};
use crate::extract::{Patterns, TestFailure};

const FAILING: &str = r#"<?xml version="1.0"?>
<testsuites failures="1"><testsuite name="cart" failures="1">
<testcase name="empties"/>
<testcase name="adds"><failure message="wrong total"><![CDATA[wrong total: 3 < 4]]></failure></testcase>
</testsuite></testsuites>"#;
const PASSING: &str = r#"<testsuite name="cart"><testcase name="adds"/></testsuite>"#;

fn read(xml: impl AsRef<[u8]>) -> TestReport {
    try_to_read(xml.as_ref()).unwrap()
}

fn try_to_read(xml: impl Read) -> Result<TestReport, JunitError> {
    let patterns = Patterns::default();
    let mut results = Results::new(&patterns);
    read_junit(decoded(xml, b""), &mut results)?;
    Ok(results.finish())
}

fn names(tests: &[TestFailure]) -> Vec<&str> {
    tests.iter().map(|test| test.name.as_str()).collect()
}

fn zip_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}
