//! A report reads the same in any encoding, alone and in a zip.

use super::{names, zip_of};
use crate::extract::{Patterns, read_file};

fn report(encoding: &str) -> String {
    let case = "<testcase name='añade'><failure>no</failure></testcase>";
    format!("<?xml version='1.0' encoding='{encoding}'?><testsuite>{case}</testsuite>")
}

fn assert_is_read(xml: &[u8]) {
    for file in [xml, &zip_of(&[("a.xml", xml)])] {
        let reading = read_file(file, &Patterns::default()).unwrap();
        assert_eq!(names(&reading.findings.tests), ["añade"]);
    }
}

#[test]
fn a_declared_encoding_is_used() {
    for name in ["ISO-8859-1", "windows-1252"] {
        for banner in ["", "> shop@1.0.0 test\n"] {
            let file = banner.to_owned() + &report(name);
            assert_is_read(&encoding_rs::WINDOWS_1252.encode(&file).0);
        }
    }
}

#[test]
fn a_byte_order_mark_overrules_the_declaration() {
    let xml = format!("\u{feff}{}", report("ISO-8859-1"));
    assert_is_read(xml.as_bytes());
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf_16: Vec<u8> = xml.encode_utf16().flat_map(to_bytes).collect();
        assert_is_read(&utf_16);
        assert_is_read(&utf_16[2..]);
    }
}

#[test]
fn a_declaration_that_cannot_be_right_is_ignored() {
    for name in ["utf-16", "no-such-encoding"] {
        assert_is_read(report(name).as_bytes());
    }
}
