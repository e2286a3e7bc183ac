pub(crate) fn report() -> crate::report::Report {
    crate::verdict::judge(&crate::snapshot::Snapshot::default())
}
